"""Which files make one dataset, and the pattern that finds them and their successors."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from medallion_lab.errors import UsageError
from medallion_lab.sources.arrival import SNAPSHOT
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.files import SCRATCH
from medallion_lab.sources.patterns import partition_of

DATA = re.compile(r"\.(csv|tsv|psv|txt|xls[xmb]?|ods|parquet|jsonl|ndjson)(\.(gz|bz2|xz|zst))?$|\.zip$", re.IGNORECASE)
NOT_DATA = re.compile(r"(readme|licen[cs]e|notice|requirements)\b", re.IGNORECASE)
YEAR = r"(?<!\d)(?:19|20)\d\d"
CALENDARS = (
    (rf"{YEAR}(?:-\d\d-\d\d|\d{{4}})(?!\d)", "{date}"),
    (rf"{YEAR}([-_./]|/month=)\d\d([-_./]|/day=)\d\d(?!\d)", r"{year}\1{month}\2{day}"),
    (rf"{YEAR}([-_./]?|/month=)\d\d(?!\d)", r"{year}\1{month}"),
    (rf"(?<!\d)\d\d([-_.])\d\d\1{YEAR}(?!\d)", r"{day}\1{month}\1{year}"),
    (rf"(?<!\d)\d\d([-_.])\d\d\1{YEAR}(?!\d)", r"{month}\1{day}\1{year}"),
    (rf"(?<!\d)\d\d([-_.]){YEAR}(?!\d)", r"{month}\1{year}"),
    (rf"{YEAR}(?!\d)", "{year}"),
)
PLAIN_FOLDERS = {"inbox", "data", "in", "files", "raw", "export", "exports"}


@dataclass(frozen=True)
class Member:
    path: Path
    name: str
    partition: str


@dataclass(frozen=True)
class Group:
    pattern: str
    members: Sequence[Member]
    """Oldest first."""
    title: str

    @property
    def folder(self) -> str:
        return self.pattern.rpartition("/")[0]


def find_groups(folder: Path, paths: Sequence[Path]) -> list[Group]:
    alike: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for root, file in (found for path in paths for found in _files(path)):
        # Outside the product, a date in the folders above those that were named is no partition.
        base = Path(os.path.normpath(folder))
        fixed, rest = (
            ("", file.relative_to(base)) if file.is_relative_to(base) else (f"{root}/", file.relative_to(root))
        )
        alike[fixed, _outline(rest.as_posix())][rest.as_posix()] = file
    groups = [group for (fixed, _), files in sorted(alike.items()) for group in _grouped(fixed, files)]
    titles = Counter(group.title for group in groups)
    return [replace(g, title=f"{Path(g.folder).name} {g.title}") if titles[g.title] > 1 else g for g in groups]


def _files(path: Path) -> Iterator[tuple[Path, Path]]:
    path = Path(os.path.normpath(path.absolute()))
    if path.is_file():
        yield path.parent, path
        return
    if not path.is_dir():
        raise UsageError(f"There is no file or folder {path}.")
    found = [
        file
        for file in sorted(path.rglob("*"))
        if DATA.search(file.name) and not NOT_DATA.match(file.name) and file.is_file()
        if not any(map(SCRATCH.search, file.relative_to(path).parts))
    ]
    if not found:
        raise UsageError(f"{path} holds no CSV, Excel, Parquet or JSON Lines file. Name the files themselves.")
    yield from ((path, file) for file in found)


def _outline(name: str) -> str:
    """The same for names that differ only in their date, and in the digits after it."""
    starts = [found.start() for form, _ in CALENDARS if (found := re.search(form, name))]
    cut = min(starts, default=len(name))
    return name[:cut] + re.sub(r"\d+", "0", name[cut:])


def _grouped(fixed: str, files: dict[str, Path]) -> Iterator[Group]:
    names = sorted(files)
    # No pattern can spell these characters, but `?` stands for any.
    escaped = [re.sub(r"[*{}]|\?", "?", name) for name in names]
    readings = [reading for calendar in CALENDARS if (reading := _reading(names, escaped, *calendar))]
    if len({tuple(dates) for pattern, dates in readings if re.search(r"\{day\}.*\{year\}", pattern)}) > 1:
        raise UsageError(
            f"The date in the name of {names[0]} can be read with day and month in either order.\n"
            "Add a file whose day is past the 12th, or rename the files with the year first."
        )
    for pattern, partitions in readings[:1]:
        members = [Member(files[name], fixed + name, p) for p, name in sorted(zip(partitions, names, strict=True))]
        yield Group(fixed + pattern, members, _title(fixed + pattern))
    for name, pattern in () if readings else zip(names, escaped, strict=True):
        yield Group(fixed + pattern, [Member(files[name], fixed + name, SNAPSHOT)], _title(fixed + pattern))


def _reading(names: Sequence[str], escaped: Sequence[str], form: str, tokens: str) -> tuple[str, list[str]] | None:
    """One pattern under which every name has a real date, and those dates."""
    patterns = {re.sub(form, tokens, name) for name in escaped}
    if len(patterns) > 1:
        patterns = {re.sub(r"(?<=\}).*", lambda rest: re.sub(r"\d+", "*", rest[0]), p) for p in patterns}
    pattern = min(patterns)
    with suppress(SourceError):
        partitions = [partition_of(pattern, name) or SNAPSHOT for name in names]
        if SNAPSHOT not in partitions:
            return pattern, partitions
    return None


def _title(pattern: str) -> str:
    """The file's name without its date, or else that of the nearest folder that says something."""
    *folders, name = re.sub(r"(\w+=)?\{\w+\}|[*?]", " ", pattern).split("/")
    stem = DATA.sub("", name) if DATA.search(name) else name.rpartition(".")[0] or name
    parts = (part for part in (stem, *reversed(folders)) if part.lower() not in PLAIN_FOLDERS)
    return next((part.strip(" -_.") for part in parts if re.search(r"^[^\W\d_]|[^\W\d_]{2}", part)), "records")
