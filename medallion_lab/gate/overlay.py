"""Fixes and discards, laid over the records that they were made for."""

from collections.abc import Collection
from itertools import product

import pyarrow as pa

from medallion_lab.gate.engine import Engine, literal, quoted

LOAD = """
    create or replace temp table patches as
    select decision, source, delivery, line, note, list_sort(map_keys(text)) as names,
           list_transform(list_sort(map_keys(text)), lambda name: text[name]) as content,
           from_json(after, '"MAP(VARCHAR, VARCHAR)"') as after
    from (select *, from_json(before, '"MAP(VARCHAR, VARCHAR)"') as text from batch)
"""
VARIES = "min(hash(after)) <> max(hash(after))"
ANY_VARIES = f"select 1 from patches group by decision, source, names, content having {VARIES} limit 1"
UNPATCHED = "select *, null::map(varchar, varchar) as _fix, null::varchar as _discard from batch"


class Overlay:
    """A patch finds its record by position, and the same record sent again by its text.

    Where one decision fixed records of the same text differently, text alone cannot tell which is which:
    the line must agree too.

    `patches` has a row for each decision and record: `decision` (the later one wins), `source`,
    `delivery`, `line`, `before` and `after` (JSON; no `after` for a discard) and `note`.
    """

    def __init__(self, engine: Engine, patches: pa.Table, columns: Collection[str]) -> None:
        self.active = patches.num_rows > 0
        self._signatures: list[list[str]] = []
        if self.active:
            engine.register("batch", patches)
            engine.execute(LOAD)
            found = engine.execute("select distinct names from patches").fetchall()
            # Without a column that the contract has since dropped, the text could be another record's.
            self._signatures = [names for (names,) in found if set(names) <= {*columns, "_raw"}]
            self._by_line = [False, True] if engine.execute(ANY_VARIES).fetchall() else [False]

    def query(self, source: str, delivery: int) -> str:
        """`batch` with two more columns: `_fix` (the cells to replace) and `_discard` (why)."""
        if not self.active:
            return UNPATCHED
        hits = [f"select line as _line, decision, after, note from patches where delivery = {delivery}"]
        for names, by_line in product(self._signatures, self._by_line):
            hits.append(f"""
                select b._line, p.decision, p.after, p.note from batch b join (
                    select decision, content, min(line) as line, any_value(after) as after, any_value(note) as note
                    from patches
                    where source = {literal(source)} and names = [{", ".join(map(literal, names))}]
                    group by decision, content{", patches.line" if by_line else ""} having not ({VARIES})
                ) p on p.content is not distinct from [{", ".join(f"b.{quoted(name)}" for name in names)}]
                where (b._raw is not null) = {names == ["_raw"]}{" and p.line = b._line" if by_line else ""}""")
        return f"""
            select batch.*, _fix, _discard from batch left join (
                select _line, arg_max_null(case when after is null then note end, decision) as _discard,
                       list_reduce(list(after order by decision) filter (after is not null),
                                   lambda old, new: map_concat(old, new)) as _fix
                from ({" union all ".join(hits)}) group by _line
            ) using (_line)"""
