"""Name the records in which a dataset's Silver differs from its rebuild."""

from collections.abc import Sequence
from typing import Any

from medallion_lab.contract.model import Dataset
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import audit, partitions
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.store import Store
from medallion_lab.warehouse.transfer import Extract
from medallion_lab.wording import counted, listed

LINES_NAMED = 5
BOTH = "(select *, 1 as side from stored union all select *, -1 from rebuilt)"
# Sums come first: they need no memory, and nearly always agree.
SUMS = f"""
    select delivery, count(*) filter (side < 0), sum(side * hash(line, state, content)::hugeint) from {BOTH} group by 1
"""
DIFFERING = f"""
    with unmatched as (
        select delivery, line, state, sum(side) as surplus from {BOTH} where delivery in (select unnest($suspects))
        group by delivery, line, state, content having surplus <> 0
    ), records as (
        select delivery, line, min(state) filter (surplus > 0) as has, min(state) filter (surplus < 0) as wants
        from unmatched group by all
    )
    select delivery, count(*), min_by((line, has, wants), line, {LINES_NAMED}) from records group by all order by 1
"""


def compare(
    real: Run, rebuilt: Run, dataset: Dataset, stored: Extract, history: Sequence[Delivery]
) -> tuple[int, list[str]]:
    """Give the number of records in the rebuild, and a sentence for each delivery that differs. None quotes a value."""
    real.listener.progress(f"Comparing {dataset.name}")
    stores = [Store(run.db, run.product, dataset) for run in (real, rebuilt)]
    known = {delivery.id: delivery for delivery in history}
    with audit.rows(stores[1]) as rows:

        def ask(query: str, **values: object) -> list[tuple[Any, ...]]:
            real.engine.register("stored", stored.reader())
            real.engine.register("rebuilt", rows.reader())
            return real.engine.execute(query, values).fetchall()

        sums = ask(SUMS)
        suspects = [delivery for delivery, _, surplus in sums if surplus]
        differing = ask(DIFFERING, suspects=suspects) if suspects else []
    blocked = {p.partition: p for p in partitions.kept_out(rebuilt.db, real.product.name) if p.dataset == dataset.name}
    sentences = [
        f"{dataset.name} {name}: a rebuild is blocked by {p.blocks[0]['rule']}." for name, p in blocked.items()
    ]
    for id_, count, lines in differing:
        if not id_:
            sentences.append(f"{dataset.name}: the rows that stay from past snapshots differ from a rebuild's.")
        elif id_ not in known:
            sentences.append(f"{dataset.name}: {counted(count, 'row')} came from no delivery.")
        elif (delivery := known[id_]).partition not in blocked:
            named = "; ".join(_in_words(stores, id_, *line) for line in lines)
            more = f"; and {count - len(lines):,} more" if count > len(lines) else ""
            sentences.append(f"{dataset.name} {delivery.partition}, {delivery.file}: {named}{more}.")
    return sum(records for _, records, _ in sums), sentences


def _in_words(stores: Sequence[Store], delivery: int, line: int, has: str | None, wants: str | None) -> str:
    if has != wants:
        return f"line {line} is {has or 'missing'} where a rebuild has {'it ' + wants if wants else 'no such row'}"
    one, other = (audit.cells(store, delivery, line) for store in stores)
    return f"line {line} differs from a rebuild in {listed([name for name in other if one.get(name) != other[name]])}"
