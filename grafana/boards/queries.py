"""The three datasources, and queries on them. In a query, `$product` and `$run` are quoted for its language."""

from dataclasses import dataclass
from inspect import cleandoc
from typing import NamedTuple

from grafana_foundation_sdk.builders import loki, prometheus
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models.common import DataSourceRef

LEDGER = DataSourceRef("grafana-postgresql-datasource", "medallion-ledger")
PROMETHEUS = DataSourceRef("prometheus", "medallion-prometheus")
LOKI = DataSourceRef("loki", "medallion-loki")


class Query(NamedTuple):
    datasource: DataSourceRef
    target: Builder[Dataquery]


@dataclass
class SqlTarget(Builder[Dataquery], Dataquery):
    """The SDK has no builder for PostgreSQL."""

    text: str

    def build(self) -> Dataquery:
        return self

    def to_json(self) -> dict[str, object]:
        return {"refId": "A", "editorMode": "code", "rawQuery": True, "format": "table", "rawSql": self.text}


def sql(text: str) -> Query:
    return Query(LEDGER, SqlTarget(cleandoc(text).replace("$product", "${product:sqlstring}")))


def promql(text: str, legend: str = "", *, instant: bool = False) -> Query:
    target = prometheus.Dataquery().ref_id("A").expr(_quoted(text)).legend_format(legend or "__auto")
    return Query(PROMETHEUS, target.instant() if instant else target.range())


def logql(text: str, legend: str = "") -> Query:
    return Query(LOKI, loki.Dataquery().ref_id("A").expr(_quoted(text)).legend_format(legend).query_type("range"))


def _quoted(text: str) -> str:
    """Percent-encoding leaves product names and run ids as they are, and lets no quote or backslash through."""
    return text.replace("$product", '"${product:percentencode}"').replace("$run", '"${run:percentencode}"')
