"""The strptime formats that an example of a date could be in."""

import re

ORDERS = ("day first", "month first", "year first")

WEEKDAY = r"(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)(?P<after_weekday>,? )"
DATE = r"(?P<a>\d{1,4}|[a-z]{3,9})(?P<s1>[-/. ]|\. )(?P<b>\d{1,2}|[a-z]{3,9})(?P<s2>[-/. ]|[.,] )(?P<c>\d{1,4})"
TIME = (
    r"(?P<gap>T|,? +)\d{1,2}:\d\d(?P<seconds>:\d\d(?:(?P<fraction>[.,])\d{1,6})?)?"
    r"(?:(?P<before_half> ?)(?P<half>[ap]m))?(?:(?P<before_zone> ?)(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?"
)
SPELLING = re.compile(rf"(?:{WEEKDAY})?(?:(?P<compact>\d{{8}})|{DATE})(?:{TIME})?", re.IGNORECASE)


def possible_formats(example: str) -> dict[str, list[str]]:
    """The formats for each order of day, month and year. A spelling that is not in doubt suits every order."""
    if not (found := SPELLING.fullmatch(example)):
        return {}
    time = _time(found)
    weekday = ("%a" if len(found["weekday"]) == 3 else "%A") + found["after_weekday"] if found["weekday"] else ""
    return {order: [weekday + date + time for date in _dates(found, order)] for order in ORDERS}


def _dates(found: re.Match[str], order: str) -> list[str]:
    if found["compact"]:
        return ["%Y%m%d"]
    a, b, c = found["a"], found["b"], found["c"]
    year = "%Y" if len(c) == 4 else "%y"
    if a.isalpha():
        fields = [(month, "%d", year) for month in ("%b", "%B")]
    elif len(a) == 4:
        fields = [("%Y", month, "%d") for month in (("%b", "%B") if b.isalpha() else ("%m",))]
    elif b.isalpha():
        fields = [("%d", month, year) for month in ("%b", "%B")]
    elif order == "year first":
        fields = [("%y", "%m", "%d")] if len(a) == len(b) == len(c) == 2 else []
    else:
        fields = [("%d", "%m", year) if order == "day first" else ("%m", "%d", year)]
    return [first + found["s1"] + second + found["s2"] + third for first, second, third in fields]


def _time(found: re.Match[str]) -> str:
    if not found["gap"]:
        return ""
    parts = [
        found["gap"] + ("%I:%M" if found["half"] else "%H:%M"),
        ":%S" if found["seconds"] else "",
        found["fraction"] + "%f" if found["fraction"] else "",
        found["before_half"] + "%p" if found["half"] else "",
        found["before_zone"] + "%z" if found["zone"] else "",
    ]
    return "".join(parts)
