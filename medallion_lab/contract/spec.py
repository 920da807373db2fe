"""The product file as it is written: every key, and what it may hold."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator
from pydantic_core import PydanticCustomError

from medallion_lab.contract.fields import Arguments, Cron, Duration, Encoding, Scalar, Share, Text, Timezone, Type
from medallion_lab.wording import unknown

Severity = Literal["info", "warning", "error", "critical"]
Action = Literal["observe", "isolate", "block"]
DecimalMark = Literal[".", ","]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, written: Any) -> Any:
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        for key, value in written.items() if isinstance(written, dict) else ():
            if key not in valid:
                problem = unknown("key", key, valid)
                if value is None:
                    problem += " (Inside { }, a value that holds a comma needs quotes.)"
                raise PydanticCustomError("key", "{problem}", {"problem": problem, "key": key})
        return written


class ColumnRules(Spec):
    required: bool = False
    """The cell must not be empty."""
    unique: bool = False
    """No two rows of Silver share the value."""
    min: Scalar | None = None
    """The lowest value allowed."""
    max: Scalar | None = None
    """The highest value allowed."""
    values: list[Scalar] | None = Field(None, min_length=1)
    """The only values allowed."""
    pattern: Text | None = None
    """A regular expression for the whole value."""
    references: Text | None = None
    """`dataset.column`: the row is held until that parent exists."""


class ColumnSpec(ColumnRules):
    type: Type
    """text, integer, decimal(p,s), float, boolean, date or timestamp."""
    header: Text | None = Field(None, alias="from")
    """The column's name in the source."""
    clean: Text | None = None
    """SQL on the record's text, before typing."""
    format: Text | None = None
    """How a date or a timestamp is spelt, such as %d/%m/%Y."""
    decimal: DecimalMark | None = None
    """The decimal mark of this column."""
    since: date | None = None
    """The column is empty and unjudged in earlier partitions."""
    sensitive: bool = False
    """Its values appear in no log, event, alert, report or Dagster metadata."""
    description: Text | None = None


class BaselineSpec(Spec):
    lowest_of: PositiveInt | None = None
    """Compare with the lowest of this many earlier values."""
    median_of: PositiveInt | None = None
    """Compare with the median of this many earlier values."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.lowest_of is None) == (self.median_of is None):
            raise ValueError("give one of `lowest_of` and `median_of`")
        return self


class RuleSpec(ColumnRules):
    name: Text
    column: Text | None = None
    """The column that `required`, `unique`, `min`, `max`, `values`, `pattern` or `references` judges."""
    check: Text | None = None
    """SQL on one row, which must be true."""
    metric: Text | None = None
    """An SQL aggregate over the partition or the Gold table, with `min` or `max`."""
    change: Text | None = None
    """An SQL aggregate compared with history, with `max_drop` or `max_rise`."""
    query: Text | None = None
    """A PostgreSQL query that gives one value, with `min` or `max`."""
    expect: Text | None = None
    """The name of a Great Expectations expectation."""
    arguments: Arguments | None = Field(None, alias="with")
    """The expectation's arguments."""
    suite: Text | None = None
    """The JSON file of a saved Great Expectations suite."""
    max_drop: Share | None = None
    max_rise: Share | None = None
    baseline: BaselineSpec | None = None
    severity: Severity = "error"
    action: Action | None = None
    """What a failure does, in place of the severity's default."""
    owner: Text | None = None
    description: Text | None = None


class RetrySpec(Spec):
    attempts: PositiveInt = 4
    """How often a source is tried before it counts as stopped."""
    wait: Duration = timedelta(seconds=1)
    """The first pause; each later one is twice as long."""


class SourceSpec(Spec):
    files: Text | None = None
    """A path from the product's folder, or an http(s):// or s3:// address. `{date}`, or `{year}`, `{month}` and
    `{day}`, name the partition; `*` stands for anything, and `${NAME}` for an environment variable."""
    options: Arguments = {}
    """For fsspec's file system, such as `endpoint_url` for S3 or `headers` for HTTP."""
    url: Text | None = None
    """A database's SQLAlchemy URL, usually `${NAME}` from the environment."""
    sql: Text | None = None
    """The query to run there, in that database's own SQL."""
    cursor: Text | None = None
    """The query's column that grows with each change. Without it, each extract is the whole."""
    lookback: Duration = timedelta()
    """How far before the cursor to look again, for rows that were committed late."""
    schedule: Cron | None = None
    """When the sensor pulls the source."""
    due: Cron | None = None
    """When each partition's delivery is expected. The partition waits for it, and lateness alerts."""
    start: date | None = None
    """The first date that the source delivers."""
    format: Literal["csv", "excel", "parquet", "jsonl"] | None = None
    """The files' format, where their names do not tell."""
    sheet: Scalar | None = None
    """The worksheet of an Excel file."""
    snapshot: bool = False
    """Each delivery holds the source's whole content."""
    headers: dict[str, Text] = Field({}, alias="from")
    """This source's names for columns."""
    nulls: list[Scalar] = []
    """Cells that mean empty."""
    encoding: Encoding = "utf-8"
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    """The field separator, where the header cannot settle it."""
    decimal: DecimalMark | None = None
    """The decimal mark of every number."""
    retry: RetrySpec = RetrySpec()


class IgnoreSpec(Spec):
    where: Text
    """SQL on the record's text."""
    reason: Text


class DatasetSpec(Spec):
    source: SourceSpec | None = None
    sources: dict[str, SourceSpec] = {}
    """Several sources by name, in place of `source`."""
    columns: dict[str, ColumnSpec] = Field(min_length=1)
    key: list[Text] = []
    """The columns that identify a row; `_source` may be one."""
    version: Text | None = None
    """The column whose highest value wins for a key."""
    deleted_when: Text | None = None
    """SQL on one row: when true, the record takes its key out of Silver."""
    ignore: list[IgnoreSpec] = []
    """Expected junk, discarded on record."""
    block_above: Share = Decimal("0.1")
    """The largest share of a partition that may be set aside."""
    allow_empty: bool = False
    rules: list[RuleSpec] = []
    owner: Text | None = None
    description: Text | None = None


class GoldSpec(Spec):
    sql: Text | None = None
    """A PostgreSQL query over datasets and Gold tables, or a .sql file that holds one."""
    python: Text | None = None
    """`file.py:function`, which takes a pandas frame for each table that its parameters name."""
    slice: Text | None = None
    """The column by whose values the table is versioned and `change` is judged."""
    allow_empty: bool = False
    rules: list[RuleSpec] = []
    owner: Text | None = None
    description: Text | None = None


class ExposureSpec(Spec):
    reads: list[Text] = Field(min_length=1)
    """The Gold tables that this consumer reads."""
    owner: Text | None = None
    description: Text | None = None


class SubscriberSpec(Spec):
    parquet: Text | None = None
    """A folder, from the product's, that gets each release as Parquet files."""
    webhook: Text | None = None
    """A URL, usually `${NAME}` from the environment, that is told of each release."""
    headers: dict[str, Text] = {}
    """The webhook's own headers."""
    owner: Text | None = None
    description: Text | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.parquet) == bool(self.webhook) or (self.headers and self.parquet):
            raise ValueError("give `parquet`, or else `webhook` and its `headers`")
        if "://" in (self.parquet or ""):
            raise ValueError("`parquet` is a folder on disk: only there can a release appear all at once")
        return self


class RetentionSpec(Spec):
    days: int = Field(90, ge=0, le=36_500)
    """How long a replaced delivery and a run's history are kept."""
    versions: int = Field(10, ge=1, le=1_000_000)
    """How many of the newest versions a rollback can still serve."""


class ProductSpec(Spec):
    name: Text
    owner: Text
    """Who answers for anything that names no owner of its own."""
    timezone: Timezone = "UTC"
    """For timestamps without an offset, for schedules and for Gold's SQL."""
    actions: dict[Severity, Action] = {}
    """This product's action for a severity, in place of the default."""
    datasets: dict[str, DatasetSpec] = Field(min_length=1)
    gold: dict[str, GoldSpec] = {}
    exposures: dict[str, ExposureSpec] = {}
    subscribers: dict[str, SubscriberSpec] = {}
    retention: RetentionSpec | None = None
    """What `medallion prune` keeps. With this key, it also runs by itself each night."""
    description: Text | None = None
