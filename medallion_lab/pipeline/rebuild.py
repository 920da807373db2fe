"""Make Silver and Gold again from Bronze and the decisions, whatever state their tables are in."""

from medallion_lab.pipeline.build import build
from medallion_lab.pipeline.drafts import make_draft
from medallion_lab.pipeline.refine import refine
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import audit, gold, increments, parts, registry, releases, retention
from medallion_lab.warehouse.store import Store
from medallion_lab.wording import counted, listed


def rebuild(run: Run) -> None:
    """Consumers keep what they have meanwhile, and a version whose rows come out the same keeps its number."""
    db, product = run.db, run.product
    with run.turn():
        db.patiently(lambda: _take_stock(run), f"{product.name}'s Silver")
        refine(run)
        db.patiently(lambda: _mend_gold(run), f"{product.name}'s published tables")
        build(run)


def _take_stock(run: Run) -> None:
    db, product = run.db, run.product
    registry.register(db, product)
    for dataset in product.datasets.values():
        store = Store(db, product, dataset)
        audit.drop_strays(store)
        store.take_stock()
        registry.bump(db, product.name, dataset.name)
    increments.forget_terms(db, product.name)


def _mend_gold(run: Run) -> None:
    """In one transaction: a build that found an empty table would take its parts for stored."""
    db, product = run.db, run.product
    parts.recreate_tables(db, product.name)
    if damaged := parts.damaged(db, product.name):
        gold.use_bare_names(db, product)
        mended: set[int] = set()
        for table in product.gold.values():
            make_draft(run, table, table.code)
            mended |= parts.refill(db, product.name, table.name, table.spec.slice, damaged)
        run.note("rebuild", f"Gold: wrote {len(mended):,} of {counted(len(damaged), 'damaged slice')} again")
        if lost := parts.give_up(db, damaged - mended):
            words = (
                f"Today's Silver does not give version {listed([str(v) for v in lost])}, which can be served no more"
            )
            run.note("rebuild", words, level="warning")
        retention.drop_unlisted_parts(db, product.name)
    pointer = releases.pointer(db, product.name)
    if (served := releases.candidate(db, product.name, pointer.candidate_id)) and not served.pruned:
        releases.roll_back(db, product.name, served)  # Makes any view that is gone.
        if not pointer.pinned:
            releases.unpin(db, product.name)
