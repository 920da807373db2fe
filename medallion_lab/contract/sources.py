"""A dataset's sources, and when each is expected."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim

from medallion_lab.contract.document import Place
from medallion_lab.contract.names import check_known, check_name
from medallion_lab.contract.spec import DatasetSpec, SourceSpec

ONLY_SOURCE = "default"
PLACEHOLDER = re.compile(r"(?<!\$)\{(.*?)\}")
# One that is written out: not a ${NAME}, and not the date that tells two files apart.
TOKEN = re.compile(
    r"([?&;][\w-]*(?:password|pwd|token|secret|api_?key|sig|signature)=)(?!\d{4}-\d\d-\d\d)[^&;{\s']++(?!\{)",
    re.IGNORECASE,
)
MASK = "(secret)"
CALENDARS: tuple[set[str], ...] = (set(), {"year"}, {"year", "month"}, {"year", "month", "day"})
FILE_KEYS = ("snapshot", "encoding", "delimiter", "sheet", "format", "options")


@dataclass(frozen=True)
class Source:
    name: str
    spec: SourceSpec
    timezone: str

    @property
    def where(self) -> str:
        """Where its deliveries come from, in words that hold no secret."""
        return without_login(self.spec.files) if self.spec.files else "a SQL database"

    @property
    def dated(self) -> bool:
        return bool(self.spec.cursor or PLACEHOLDER.search(self.spec.files or ""))

    @property
    def snapshot(self) -> bool:
        return self.spec.snapshot or not self.dated

    def partition_on(self, day: date) -> str:
        """The day, month or year to which a day belongs for this source."""
        words = set(PLACEHOLDER.findall(self.spec.files or ""))
        return day.isoformat()[: 4 if words == {"year"} else 7 if words == {"year", "month"} else 10]

    def due_for(self, partition: str) -> datetime | None:
        """When its delivery for a partition is due; None if it owes none."""
        if not (self.spec.due and self.dated and partition[0].isdigit()):
            return None
        first = date.fromisoformat(f"{partition}-01-01"[:10])
        if self.spec.start and partition < self.partition_on(self.spec.start):
            return None
        midnight = datetime.combine(first, time(), ZoneInfo(self.timezone))
        due = next(CronSim(self.spec.due, midnight - timedelta(seconds=1)), None)
        return due if due and self.partition_on(due.date()) == partition else None

    def last_tick(self, cron: str, moment: datetime) -> datetime | None:
        return next(CronSim(cron, moment.astimezone(ZoneInfo(self.timezone)), reverse=True), None)


def without_login(url: str) -> str:
    """Also without a token that is written out in its query."""
    return TOKEN.sub(rf"\1{MASK}", re.sub(r"(?<=://)[^/]*@", "", url)) if "://" in url else url


def resolve_sources(spec: DatasetSpec, timezone: str, place: Place) -> dict[str, Source]:
    if bool(spec.source) == bool(spec.sources):
        place.refuse("give one of `source` and `sources`")
    sources = {}
    for name, source in ({ONLY_SOURCE: spec.source} if spec.source else spec.sources).items():
        at = place.at("source") if spec.source else place.at("sources", name)
        check_name(name, at)
        for column in source.headers:
            check_known("column", column, spec.columns, at.at("from", column))
        if source.files and not (source.url or source.sql):
            _check_files(source, source.files, at)
        elif source.url and source.sql and not source.files:
            _check_database(source, at)
        else:
            at.refuse("give `files`, or else `url` and `sql`")
        sources[name] = Source(name, source, timezone)
    return sources


def _check_files(source: SourceSpec, pattern: str, place: Place) -> None:
    words = PLACEHOLDER.findall(pattern)
    for word in words:
        check_known("placeholder", word, ["date", "year", "month", "day"], place.at("files"))
    if "date" not in words and set(words) not in CALENDARS:
        place.at("files").refuse("{day} needs {month}, and {month} needs {year}")
    for key in source.model_fields_set & {"cursor", "lookback"}:
        place.at(key).refuse(f"only a source with `url` and `sql` has a `{key}`")
    if source.start and not words:
        place.at("start").refuse("only a source with dates has a `start`")


def _check_database(source: SourceSpec, place: Place) -> None:
    for key in FILE_KEYS:
        if getattr(source, key) != SourceSpec.model_fields[key].default and (key != "snapshot" or source.cursor):
            place.at(key).refuse(f"`{key}` is for a source with `files`")
    if source.lookback and not source.cursor:
        place.at("lookback").refuse("`lookback` needs a `cursor`")
