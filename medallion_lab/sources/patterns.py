"""A source's pattern: which names it matches, and the partition that each names."""

import re
from datetime import date

from medallion_lab.sources.arrival import SNAPSHOT
from medallion_lab.sources.failures import SourceError

FORMS = {
    "{date}": r"(\d{4}-\d\d-\d\d|\d{8})",
    "{year}": r"(\d{4})",
    "{month}": r"(\d\d?)",
    "{day}": r"(\d\d?)",
    "**/": "(?:.*/)?",
    "*": "[^/]*?",
    "?": "[^/]",
}
TOKENS = re.compile(r"((?<!\$)\{(?:date|year|month|day)\}|\*\*/|\*|\?(?![\w$]+[={]))")


def _match(pattern: str, name: str) -> re.Match[str] | None:
    parts = TOKENS.split(pattern)
    forms = [FORMS[part] if index % 2 else re.escape(part) for index, part in enumerate(parts)]
    for index in range(3, len(parts), 2):
        if parts[index - 2 : index] == ["*", ""] and parts[index] in ("{date}", "{year}"):
            forms[index - 1] = r"(?<!\d)"  # The end of a longer number is no date.
    return re.fullmatch("".join(forms), name)


def matches(pattern: str, name: str) -> bool:
    return _match(pattern, name) is not None


def split(pattern: str) -> tuple[str, str]:
    """The folder that every match is under, and the pattern from there on; none if it has no wildcard."""
    fixed, *rest = TOKENS.split(pattern)
    cut = fixed.rfind("/") + 1 if rest else len(pattern)
    return pattern[:cut], pattern[cut:]


def name_on(pattern: str, day: date) -> str:
    values = {"{date}": f"{day}", "{year}": f"{day:%Y}", "{month}": f"{day:%m}", "{day}": f"{day:%d}"}
    return TOKENS.sub(lambda found: values.get(found[0], found[0]), pattern)


def partition_of(pattern: str, file: str) -> str | None:
    """A day, a month or a year in ISO's spelling; or None if the pattern does not match."""
    if not (found := _match(pattern, file)):
        return None
    tokens = [token for token in TOKENS.findall(pattern) if token.startswith("{")]
    fields: dict[str, set[int]] = {"{year}": set(), "{month}": set(), "{day}": set()}
    try:
        for token, text in zip(tokens, found.groups(), strict=True):
            numbers = date.fromisoformat(text).timetuple()[:3] if token == "{date}" else [int(text)]
            for field, number in zip(fields if token == "{date}" else [token], numbers, strict=True):
                fields[field].add(number)
        if any(len(values) > 1 for values in fields.values()):
            raise SourceError("contract", f"the path of {file} holds two dates; rename or remove it")
        known = [min(values) for values in fields.values() if values]
        return date(*[*known, 1, 1][:3]).isoformat()[: 1 + 3 * len(known)] if known else SNAPSHOT
    except ValueError:
        raise SourceError("contract", f"the name of {file} holds no real date; rename or remove it") from None
