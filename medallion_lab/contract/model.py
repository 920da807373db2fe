"""A product with every default applied and every name resolved."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from medallion_lab.contract.document import Place
from medallion_lab.contract.rules import Rule
from medallion_lab.contract.sources import Source
from medallion_lab.contract.spec import ColumnSpec, DatasetSpec, GoldSpec, ProductSpec
from medallion_lab.errors import UsageError
from medallion_lab.wording import unknown

Column = ColumnSpec

# These keys change neither a record's verdict nor a Gold row.
COSMETIC = {"owner", "description"}
READING_KEYS = {"headers", "nulls", "encoding", "delimiter", "decimal", "sheet", "format"}
# These hold datasets' values under other names.
COPIES = re.compile(r'\w_(published|store)"?\s*\.|\bmedallion"?\s*\.\s*"?(quarantine|entries|patches)', re.IGNORECASE)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Table:
    """What datasets and Gold tables have in common."""

    name: str
    owner: str
    timezone: str
    rules: Mapping[str, Rule]
    reads: frozenset[str]
    """The tables that must be made before this one."""
    place: Place

    def rules_of(self, *kinds: str) -> list[Rule]:
        return [rule for rule in self.rules.values() if rule.kind in kinds]

    def _rule_terms(self) -> list[object]:
        return [
            (
                rule.severity,
                rule.action,
                rule.spec.model_dump(exclude=COSMETIC, exclude_defaults=True),
                rule.expectations,
            )
            for rule in self.rules.values()
        ]


@dataclass(frozen=True)
class Dataset(Table):
    spec: DatasetSpec
    sources: Mapping[str, Source]
    sensitive: frozenset[str]

    @property
    def columns(self) -> Mapping[str, Column]:
        return self.spec.columns

    @property
    def key(self) -> list[str]:
        """The key's own columns, without `_source`."""
        return [name for name in self.spec.key if name != "_source"]

    def label(self, source: str) -> str:
        """How messages name one of its sources."""
        return f"the source {source} of {self.name}" if self.spec.sources else f"the source of {self.name}"

    def absent(self, partition: str) -> frozenset[str]:
        """The columns that `since` excuses in a partition."""
        since = {name: column.since.isoformat() for name, column in self.columns.items() if column.since}
        return frozenset(name for name, first in since.items() if partition < first[: len(partition)])

    def headers(self, source: str) -> dict[str, str]:
        own = self.sources[source].spec.headers
        return {name: own.get(name) or column.header or name for name, column in self.columns.items()}

    @cached_property
    def fingerprint(self) -> str:
        """Changes when, and only when, a record might be judged differently."""
        ignored = {**dict.fromkeys(("source", "sources", "rules", *COSMETIC), True), "columns": {"__all__": COSMETIC}}
        sources = [
            (name, source.snapshot, source.spec.model_dump(include=READING_KEYS, exclude_defaults=True))
            for name, source in self.sources.items()
        ]
        terms = self.spec.model_dump(exclude=ignored, exclude_defaults=True)  # type: ignore[arg-type]
        return fingerprint(self.timezone, terms, sources, self._rule_terms())


def reads_sensitive(
    datasets: Mapping[str, Dataset], tables: Collection[str], columns: frozenset[str] | None, code: str
) -> bool:
    if COPIES.search(code):
        return any(dataset.sensitive for dataset in datasets.values())
    hidden = {column for name in tables if name in datasets for column in datasets[name].sensitive}
    return bool(hidden if columns is None else hidden & columns)


@dataclass(frozen=True)
class GoldTable(Table):
    spec: GoldSpec
    code: str
    """The query, or the text of the Python file."""
    function: tuple[Path, str] | None
    sensitive: bool
    """Whether a sensitive column may flow into it."""

    @cached_property
    def fingerprint(self) -> str:
        terms = self.code, self.spec.python, self.spec.slice, self.spec.allow_empty
        return fingerprint(self.timezone, terms, self._rule_terms())


@dataclass(frozen=True)
class Product:
    file: Path
    spec: ProductSpec
    datasets: Mapping[str, Dataset]
    """Parents come before their children."""
    gold: Mapping[str, GoldTable]
    """Each table comes after those that it reads."""

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def folder(self) -> Path:
        return self.file.parent

    @cached_property
    def fingerprint(self) -> str:
        tables: list[Dataset | GoldTable] = [*self.datasets.values(), *self.gold.values()]
        return fingerprint(sorted((table.name, table.fingerprint) for table in tables))

    def dataset(self, name: str) -> Dataset:
        if name not in self.datasets:
            raise UsageError(unknown("dataset", name, self.datasets))
        return self.datasets[name]

    def exposes(self, rule: Rule) -> bool:
        """Whether a `query` rule may show a sensitive value."""
        derived = any(self.gold[name].sensitive for name in rule.reads if name not in self.datasets)
        return derived or reads_sensitive(self.datasets, rule.reads, rule.mentions, rule.sql)

    def referrers(self, parent: str) -> list[tuple[Dataset, Rule]]:
        """Each `references` rule that names `parent`, with the dataset that has it."""
        return [
            (child, rule)
            for child in self.datasets.values()
            for rule in child.rules_of("references")
            if rule.parent[0] == parent
        ]
