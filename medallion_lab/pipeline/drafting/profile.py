"""Read every record of a group of files, and describe the dataset that they fit."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date

from medallion_lab.contract.spec import DatasetSpec
from medallion_lab.errors import UnreadableError
from medallion_lab.gate.engine import Engine, literal, one_row, quoted
from medallion_lab.pipeline.drafting import naming
from medallion_lab.pipeline.drafting.groups import Group
from medallion_lab.pipeline.drafting.inference import infer_types
from medallion_lab.pipeline.drafting.sketch import Field, Sketch
from medallion_lab.sources.readers import Layout, open_records
from medallion_lab.sources.readers.headers import fold
from medallion_lab.wording import listed, percent

USUAL_LIMIT = DatasetSpec.model_fields["block_above"].default
FEWEST_FOR_A_RULE = 20
MOST_VALUES = 8
EMAIL = r"[^@\s]+@[^@\s]+\.[^@\s]+"


def profile(engine: Engine, name: str, group: Group, encoding: str, reserved: frozenset[str]) -> Sketch:
    sketch = Sketch(name, group, {"files": group.pattern} | ({} if encoding == "utf-8" else {"encoding": encoding}))
    headers = _find_fields(sketch, encoding, naming.Namer(reserved, "column"))
    delimiter = _read(engine, sketch, Layout(headers, encoding))
    infer_types(engine, sketch, delimiter)
    for field in sketch.fields:
        _add_rules(engine, sketch, field)
    return sketch


def _find_fields(sketch: Sketch, encoding: str, namer: naming.Namer) -> dict[str, str]:
    """Give each field's name in the files."""
    members = sketch.group.members
    found = [(m, names) for m in members if (names := open_records(m.path, m.name, Layout({}, encoding)).extra)]
    if not found:
        raise UnreadableError(f"{members[0].name} has no header, and so no columns to draft.")
    # The newest file says what the source sends now.
    newest = Counter(found[-1][1])
    alike = Counter(map(fold, newest))
    folded = [(member.partition, set(map(fold, names))) for member, names in found]
    left_out: dict[str, list[str]] = defaultdict(list)
    left_out["not in every file"] = sorted({name for _, names in found for name in names if fold(name) not in alike})
    headers = {}
    for header, count in newest.items():
        having = [partition for partition, names in folded if fold(header) in names]
        lacking = [partition for partition, names in folded if fold(header) not in names]
        if count > 1 or (lacking and lacking[-1] >= having[0]):
            left_out["in the header twice" if count > 1 else "not in every file"].append(header)
            continue
        name = namer.name(header)
        field = Field(name, quoted(name))
        if fold(name) != fold(header) or alike[fold(header)] > 1 or name.endswith("_"):
            field.options["from"] = header
        if lacking:
            field.options["since"] = date.fromisoformat(f"{having[0]}-01-01"[:10])
        sketch.fields.append(field)
        headers[name] = header
    sketch.remarks += [f"Left out, as {why}: {listed(names, 12)}." for why, names in left_out.items() if names]
    if not headers:
        raise UnreadableError(f"{sketch.group.pattern} has no column to draft. {' '.join(sketch.remarks)}")
    return headers


def _read(engine: Engine, sketch: Sketch, layout: Layout) -> str | None:
    """Fill the sketch's table, and give the files' delimiter."""
    columns = [quoted(name) for name in layout.headers]
    engine.execute(f"create table {sketch.table} (_partition text, _line bigint, {' text, '.join(columns)} text)")
    received: Counter[str] = Counter()
    malformed: Counter[str] = Counter()
    for member in sketch.group.members:
        records, before = open_records(member.path, member.name, layout), received.total()
        for batch in records.batches():
            received[member.partition] += batch.num_rows
            malformed[member.partition] += batch.num_rows - batch["_raw"].null_count
            engine.register("batch", batch)
            cells = f"{literal(member.partition)}, _line, {', '.join(columns)}"
            engine.execute(f"insert into {sketch.table} select {cells} from batch where _raw is null")
        if received.total() == before and "allow_empty" not in sketch.options:
            sketch.options["allow_empty"] = True
            sketch.remarks.append(f"{member.name} has no record, so empty files are allowed.")
    sketch.rows = received.total() - malformed.total()
    if malformed.total():
        worst = max(count / received[partition] for partition, count in malformed.items() if count)
        remark = f"{malformed.total():,} of {received.total():,} records are malformed, and will be quarantined."
        if worst > USUAL_LIMIT:
            sketch.options["block_above"] = f"{min(100, 5 * math.floor(worst * 20) + 5)}%"
            remark += f" `block_above` is raised from {percent(USUAL_LIMIT)} for them: remove it once they are mended."
        sketch.remarks.append(remark)
    return records.delimiter


def _add_rules(engine: Engine, sketch: Sketch, field: Field) -> None:
    """Only what every record meets. What tomorrow's may well not meet only warns."""
    name, is_text = field.name, field.type.kind == "text"
    facts = [
        "count(v)",
        "count(*) filter (v < 0)" if field.type.is_number else "0",
        f"count(*) filter (regexp_full_match(v, {literal(EMAIL)}))" if is_text else "0",
    ]
    values = f"(select {field.value} as v from {sketch.table})"
    filled, negative, emails = one_row(engine, f"select {', '.join(facts)} from {values}")
    field.full = 0 < filled == sketch.rows
    personal = naming.PERSONAL.search(name) and not name.endswith("_id") and field.type.kind != "boolean"
    if personal or 2 * emails > filled or (name == "name" and naming.PEOPLE.search(sketch.name)):
        field.options["sensitive"] = True
    if filled < FEWEST_FOR_A_RULE:
        return
    if field.full and (naming.IDENTIFIER.search(name) or field.type.is_time or naming.MONEY.search(name)):
        field.options["required"] = True
    if field.type.is_number and not negative and (naming.MONEY.search(name) or naming.COUNT.search(name)):
        _warn(sketch, field, "not_negative", {"min": 0})
    elif is_text and naming.CATEGORY.search(name) and "sensitive" not in field.options:
        query = f"select distinct v from {values} where v is not null order by v limit {MOST_VALUES + 1}"
        seen = [value for (value,) in engine.execute(query).fetchall()]
        if 1 < len(seen) <= min(MOST_VALUES, filled / 10):
            _warn(sketch, field, "known", {"values": seen})


def _warn(sketch: Sketch, field: Field, suffix: str, terms: Mapping[str, object]) -> None:
    sketch.rules.append({"name": f"{field.name}_{suffix}", "column": field.name, **terms, "severity": "warning"})
