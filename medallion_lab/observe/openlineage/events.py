"""A line of the journal as OpenLineage run events. The same line always gives the same run."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote

from medallion_lab.version import VERSION
from medallion_lab.warehouse import evidence, gold, releases
from medallion_lab.warehouse.db import Db, Name, Row
from medallion_lab.warehouse.store import schema_name
from medallion_lab.warehouse.views import columns_of
from medallion_lab.wording import HIDDEN

Json = dict[str, Any]

PRODUCER = f"pkg:generic/medallion-lab@{VERSION}"
SPEC = "https://openlineage.io/spec"
FACETS = {
    "dataQualityAssertions": ("1-1-0", "DataQualityAssertionsDatasetFacet"),
    "dataQualityMetrics": ("1-0-3", "DataQualityMetricsInputDatasetFacet"),
    "errorMessage": ("1-0-1", "ErrorMessageRunFacet"),
    "outputStatistics": ("1-0-2", "OutputStatisticsOutputDatasetFacet"),
    "ownership": ("1-0-1", "OwnershipDatasetFacet"),
    "schema": ("1-2-0", "SchemaDatasetFacet"),
    "version": ("1-0-1", "DatasetVersionDatasetFacet"),
}
ENDINGS = {"rejected": "FAIL", "stale": "ABORT"}


def facet(key: str, **fields: object) -> Json:
    version, name = FACETS[key]
    return {key: {"_producer": PRODUCER, "_schemaURL": f"{SPEC}/facets/{version}/{name}.json#/$defs/{name}", **fields}}


@dataclass(frozen=True)
class Step:
    job: str
    ending: str = "COMPLETE"
    inputs: list[Json] = field(default_factory=list)
    outputs: list[Json] = field(default_factory=list)


@dataclass
class Translator:
    db: Db
    line: Row
    namespace: str

    def events(self) -> list[Json]:
        """A start and an end; or none, for a line that tells of no step."""
        line = self.line
        makers: dict[str, Callable[[], Step | None]] = {
            "bronze": self._intake,
            "silver": self._refinement,
            "blocked": self._refinement,
            "gold": self._build,
            "certification": self._certification,
            "published": self._certification,
            "failure": lambda: Step(self._run.verb or "run", "FAIL"),
        }
        if line.kind not in makers or not (step := makers[line.kind]()):
            return []
        run = {"runId": str(uuid.uuid5(uuid.NAMESPACE_URL, f"medallion:{line.run_id}:{line.id}"))}
        problem = facet("errorMessage", message=self._quoted(line.message), programmingLanguage="python")
        common = {
            "producer": PRODUCER,
            "schemaURL": f"{SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
            "job": {"namespace": self.namespace, "name": f"{line.product}.{step.job}"},
        }
        start = {"eventType": "START", "eventTime": self._run.began_at.isoformat(), "run": run}
        end = {
            "eventType": step.ending,
            "eventTime": line.at.isoformat(),
            "run": run | {"facets": problem if step.ending == "FAIL" else {}},
        }
        return [common | start, common | end | {"inputs": step.inputs, "outputs": step.outputs}]

    def _intake(self) -> Step:
        name = self.line.dataset
        source = self._own("source", f"{name}.{self.line.details['source']}")
        return Step(f"bronze.{name}", inputs=[source], outputs=[self._own("bronze", name)])

    def _refinement(self) -> Step:
        name, counts = self.line.dataset, self.line.details
        quality = self._quality(evidence.step_verdicts(self.db, self.line), counts["received"])
        parents = [self._silver(parent) for parent in self._outline["datasets"][name]["reads"]]
        inputs = [self._own("bronze", name) | quality, *parents]
        if self.line.kind == "blocked":
            return Step(f"silver.{name}", "FAIL", inputs)
        return Step(f"silver.{name}", inputs=inputs, outputs=[self._silver(name) | _written(counts["accepted"])])

    def _build(self) -> Step | None:
        if not self._candidate:
            return None
        name, datasets = self.line.dataset, self._outline["datasets"]
        inputs = [self._silver(r) if r in datasets else self._draft(r) for r in self._outline["gold"][name]["reads"]]
        return Step(f"gold.{name}", inputs=inputs, outputs=[self._draft(name) | _written(self.line.details["rows"])])

    def _certification(self) -> Step | None:
        if not self._candidate:
            return None
        details, tables = self.line.details, self._candidate.tables
        verdicts = self._candidate.evidence.get("verdicts", dict.fromkeys(tables, ()))  # A prune takes them.
        served = [self._published(name, details["version"]) for name in tables] if "version" in details else []
        if self._run.verb == "rollback":
            return Step("rollback", outputs=served)
        inputs = [self._draft(name) | self._quality(verdicts[name], table["rows"]) for name, table in tables.items()]
        return Step("certify", ENDINGS.get(details.get("status"), "COMPLETE"), inputs, served)

    def _own(self, stage: str, name: str) -> Json:
        """Data that no consumer can query lives in the jobs' namespace."""
        return {"namespace": self.namespace, "name": f"{self.line.product}.{stage}.{name}"}

    def _relation(self, schema: str, name: str) -> Json:
        """Named as other producers name a PostgreSQL table, so that their lineage joins ours."""
        server = self.db.connection.info
        host = f"[{server.host}]" if ":" in server.host else quote(server.host, safe="")
        table = f"{server.dbname}.{schema_name(self.line.product, schema)}.{name}"
        return {"namespace": f"postgres://{host}:{server.port}", "name": table}

    def _silver(self, name: str) -> Json:
        facts, view = self._outline["datasets"][name], Name(schema_name(self.line.product, "silver"), name)
        # The catalog knows only today's types.
        types = dict(columns_of(self.db, view)) if self._run.is_current_contract else {}
        columns = [(column, types.get(column)) for column in facts["columns"]]
        return self._relation("silver", name) | {"facets": _described(columns, facts["owner"])}

    def _draft(self, name: str) -> Json:
        return self._own("candidate", name) | {"facets": self._gold_facets(name)}

    def _published(self, name: str, version: int) -> Json:
        facets = self._gold_facets(name) | facet("version", datasetVersion=str(version))
        return self._relation("published", name) | {"facets": facets} | _written(self._candidate.tables[name]["rows"])

    def _gold_facets(self, name: str) -> Json:
        shape = gold.shape(self.db, self.line.product, self._candidate.tables[name]["shape"])
        # A rollback may serve a table that has since left the product.
        return _described(shape.columns, self._outline["gold"].get(name, self._outline)["owner"])

    def _quality(self, verdicts: Iterable[Mapping[str, Any]], rows: int) -> Json:
        assertions = [
            {
                "assertion": verdict["rule"],
                "success": verdict["status"] == "passed",
                "severity": "error" if verdict["action"] == "block" else "warn",
                "expected": verdict["expected"],
                "actual": self._quoted(verdict["observed"]),
            }
            for verdict in verdicts
            if verdict["status"] != "skipped"
        ]
        metrics = facet("dataQualityMetrics", rowCount=rows, columnMetrics={})
        return {"inputFacets": facet("dataQualityAssertions", assertions=assertions) | metrics}

    def _quoted(self, text: str) -> str:
        return HIDDEN if self._predates_a_secret else text

    @cached_property
    def _predates_a_secret(self) -> bool:
        made_sensitive = evidence.last_made_sensitive(self.db, self.line.product)
        return made_sensitive is not None and self.line.at < made_sensitive

    @cached_property
    def _run(self) -> Row:
        return evidence.step(self.db, self.line)

    @cached_property
    def _outline(self) -> Json:
        return evidence.outline_at(self.db, self.line.product, self.line.at)

    @cached_property
    def _candidate(self) -> Row:
        return releases.candidate(self.db, self.line.product, self.line.details["candidate"])


def _described(columns: Iterable[tuple[str, str | None]], owner: str) -> Json:
    fields = [{"name": name, "type": type_} if type_ else {"name": name} for name, type_ in columns]
    return facet("schema", fields=fields) | facet("ownership", owners=[{"name": owner}])


def _written(rows: int) -> Json:
    return {"outputFacets": facet("outputStatistics", rowCount=rows)}
