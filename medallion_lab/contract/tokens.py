"""What a PostgreSQL query's tokens tell without a parse. sqlglot's grammar has gaps, so PostgreSQL judges syntax."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import sqlglot
from sqlglot import TokenType
from sqlglot.tokenizer_core import Token

from medallion_lab.contract.document import Place
from medallion_lab.contract.names import check_length

ONE_SELECT = "the SQL must be one SELECT, which writes nothing"
NESTING = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
OPENERS = {"select", "with", "values", "table", "("}
BEFORE_A_TABLE = {"from", "join", "table", "only", ",", "(", "."}
AFTER_THE_TABLES = {"select", "values", "where", "group by", "having", "window", "order by"}


def query_tokens(text: str, place: Place) -> list[Token]:
    """The tokens of one query that is safe to put in parentheses, without its closing semicolon."""
    try:
        tokens = sqlglot.tokenize(text, read="postgres")
    except sqlglot.errors.SqlglotError:
        place.refuse("the SQL does not parse: a quote or a comment is left open")
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    if not tokens or _word(tokens[0]) not in OPENERS or ";" in map(_word, tokens):
        place.refuse(ONE_SELECT)
    depths = list(accumulate(NESTING.get(token.token_type, 0) for token in tokens))
    if min(depths) < 0 or depths[-1]:
        place.refuse("the SQL does not parse: its parentheses do not match")
    for token in tokens:
        if token.token_type in (TokenType.VAR, TokenType.IDENTIFIER):
            check_length(token.text, place)
    return tokens


def possible_tables(tokens: Sequence[Token]) -> Iterator[str]:
    """Every name that stands where a table could."""
    in_from = [False]
    for token, following in pairwise(tokens):
        word = _word(token)
        if word == "(":
            in_from.append(in_from[-1])
        elif word == ")":
            in_from.pop()
        elif word in ("from", "table", *AFTER_THE_TABLES):
            in_from[-1] = word not in AFTER_THE_TABLES
        if in_from[-1] and word in BEFORE_A_TABLE:
            yield following.text if following.token_type == TokenType.IDENTIFIER else _word(following)


def _word(token: Token) -> str:
    """Empty for what is quoted."""
    is_quoted = token.token_type == TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")
    return "" if is_quoted else token.text.lower()
