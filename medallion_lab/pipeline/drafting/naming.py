"""Names that need no quotes in SQL, and what a column's name says of its content."""

import re
import unicodedata

from medallion_lab.contract.names import SYSTEM_COLUMNS
from medallion_lab.gate.engine import Engine

LONGEST = 48
# PostgreSQL reserves these too; DuckDB lists the others.
ONLY_POSTGRES = re.compile(
    r"user|grant|(session|system)_user|localtime(stamp)?|current_(catalog|date|role|schema|time|timestamp|user)"
)


def _words(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{'|'.join(words)})(?:_|\d|$)")


IDENTIFIER = re.compile(r"(?:^|_)(?:id|no|nr|num|number|code|key|sku|uuid|guid|ref)$|^id_")
POSITION = _words("line", "position", "seq", "sequence", "item")
MONEY = _words(
    "price|amount|total|subtotal|cost|revenue|fee|tax|vat|freight|balance|salary|profit|eur|usd|gbp|betrag|preis"
)
COUNT = _words("quantity|qty|count|units")
CALENDAR = _words("date|day|time|timestamp|at|on|dt|datum|dob")
CATEGORY = re.compile(r"(?:^|_)(?:status|type|kind|method|channel|currency|segment)$")
PHONE = "(?:tele)?phone|tel|telefon|mobile|fax"
LABEL = _words(
    PHONE, "zip|zipcode|postal|postcode|plz|iban|ssn|ean|upc|gtin|isbn|barcode|(?:card|account)_(?:number|no)"
)
PERSONAL = _words(
    PHONE,
    "e_?mail|address|street|iban|ssn|passport|password|dob|birth(?:day|date)?|surname|salary|card_(?:number|no)",
    "(?:first|last|middle|full|given|family|contact|customer|employee|user)_?name",
)
PEOPLE = _words("customers?|users?|employees?|people|persons?|contacts?|patients?|members?|clients?")


def reserved_words(engine: Engine) -> frozenset[str]:
    query = "select keyword_name from duckdb_keywords() where keyword_category in ('reserved', 'type_function')"
    return frozenset(word for (word,) in engine.execute(query).fetchall()) | SYSTEM_COLUMNS


def snake_case(text: str) -> str:
    """Empty when most of its letters have no Latin spelling."""
    spelt = text.replace("ß", "ss").replace("%", " pct ").replace("#", " no ")
    plain = "".join(char for char in unicodedata.normalize("NFKD", spelt) if not unicodedata.combining(char))
    letters = [char.isascii() for char in plain if char.isalpha()]
    if 2 * sum(letters) < len(letters):
        return ""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return "_".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def entities(dataset: str) -> set[str]:
    """What one row of it may be called: `raw_order_items` has a `raw_order_item`, an `order_item` or an `item`."""
    words = dataset.strip("_").split("_")
    tails = {"_".join(words[start:]) for start in range(len(words))}
    return tails | {re.sub(*ending, tail) for tail in tails for ending in (("ies$", "y"), ("es$", ""), ("s$", ""))}


class Namer:
    """Gives each name once."""

    def __init__(self, reserved: frozenset[str], noun: str) -> None:
        self._reserved, self._noun = reserved, noun
        self._given: list[str] = []

    def name(self, text: str) -> str:
        stem = snake_case(text) or f"{self._noun}_{len(self._given) + 1}"
        if stem[0].isdigit() or f"{stem}_".startswith("pg_"):
            stem = f"{self._noun}_{stem}"
        stem = stem[:LONGEST].rstrip("_")
        name, number = f"{stem}_" if stem in self._reserved or ONLY_POSTGRES.fullmatch(stem) else stem, 1
        while name in self._given:
            number += 1
            name = f"{stem}_{number}"
        self._given.append(name)
        return name
