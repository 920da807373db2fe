"""Keys and references. A name alone proves neither, and values alone may agree by chance: both must."""

from collections.abc import Sequence
from itertools import combinations

from medallion_lab.gate.engine import Engine, one_row
from medallion_lab.pipeline.drafting import naming
from medallion_lab.pipeline.drafting.sketch import Field, Sketch
from medallion_lab.wording import counted

MOST_PARTS = 3
MOST_CANDIDATES = 6


def choose_key(engine: Engine, sketch: Sketch) -> None:
    full = [field for field in sketch.fields if field.full]
    named = [field for field in full if naming.IDENTIFIER.search(field.name)]
    own = [field for field in named if field.name in ("id", "uuid") or _names(field, sketch)]
    # Any other identifier is that of something else, and unique only by chance; unless it leads.
    singles = own or [field for field in named if field is sketch.fields[0]]
    parts = [f for f in full if f in named or f.type.kind == "date" or naming.POSITION.search(f.name)]
    parts = [field for field in parts if field.type.kind in ("text", "integer", "date")][:MOST_CANDIDATES]
    # Where a row's own identifier repeats, only a line number makes it a key: other columns would hide duplicates.
    parts = [field for field in parts if not own or field in own or naming.POSITION.search(field.name)]
    candidates: list[Sequence[Field]] = [[field] for field in singles]
    for size in range(2, MOST_PARTS + 1):
        candidates += [key for key in combinations(parts, size) if key[0] is parts[0] and any(f in named for f in key)]
    sketch.key = list(next((key for key in candidates if not _repeats(engine, sketch, [f.value for f in key])), ()))
    for field in sketch.key:
        field.options.pop("required", None)
    if sketch.key or not sketch.rows:
        return
    remark = "No key: no identifier is filled and unique, so every record is a row."
    for field in singles[:1]:
        remark = f"No key: {field.name} repeats in {counted(_repeats(engine, sketch, [field.value]), 'record')}."
        if not _repeats(engine, sketch, [field.value, "_partition"]):
            remark += (
                f" It does so only across dates: if later records replace earlier ones, add `key: [{field.name}]`."
            )
    sketch.remarks.append(remark)


def link(engine: Engine, sketches: Sequence[Sketch]) -> None:
    above: dict[str, set[str]] = {sketch.name: {sketch.name} for sketch in sketches}
    for child in sketches:
        for field in child.fields:
            parent = _parent_of(field, child, sketches)
            if not parent or child.name in above[parent.name]:
                continue
            (key,) = parent.key
            filled, orphans = one_row(
                engine,
                f"""select count(v), count(v) filter (v not in (select {key.value} from {parent.table}))
                    from (select {field.value} as v from {child.table})""",
            )
            target = f"{parent.name}.{key.name}"
            if filled and not orphans:
                field.options["references"] = target
                for ancestors in (found for found in above.values() if child.name in found):
                    ancestors.update(above[parent.name])
            elif 2 * orphans < filled:
                field.remark = f"`references: {target}` would hold {counted(orphans, 'record')}"


def _parent_of(field: Field, child: Sketch, sketches: Sequence[Sketch]) -> Sketch | None:
    if child.key == [field] and _names(field, child):
        return None
    parents = [
        other
        for other in sketches
        if other is not child and len(other.key) == 1 and other.key[0].type.kind == field.type.kind
        if _names(field, other) or (field.name == other.key[0].name and "_" in field.name and child.key != [field])
    ]
    parents = [other for other in parents if _names(field, other)] or parents
    parents = [other for other in parents if other.group.folder == child.group.folder] or parents
    return parents[0] if len(parents) == 1 else None


def _names(field: Field, sketch: Sketch) -> bool:
    """Whether the field is called after a row of the dataset, as `order_id` is after `orders`."""
    subject = naming.IDENTIFIER.sub("", field.name)
    return subject != field.name and subject in naming.entities(sketch.name)


def _repeats(engine: Engine, sketch: Sketch, values: Sequence[str]) -> int:
    query = f"select count(*) from (select distinct {', '.join(values)} from {sketch.table})"
    return sketch.rows - int(one_row(engine, query)[0])
