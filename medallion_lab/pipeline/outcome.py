"""What to tell an operator once a verb has ended."""

from dataclasses import dataclass
from itertools import groupby

from medallion_lab.contract.model import Product
from medallion_lab.pipeline.findings import REASON, Finding, findings
from medallion_lab.pipeline.freshness import is_served
from medallion_lab.warehouse import evidence, partitions, releases
from medallion_lab.warehouse.db import Db
from medallion_lab.wording import counted

MOST_PARTITIONS = 5


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    """1 if a source stopped, 3 if quality is holding back publication, else 0."""
    paragraphs: list[str]


def served_words(db: Db, product: Product, *, still: bool = True) -> str:
    pointer = releases.pointer(db, product.name)
    if not pointer or pointer.version is None:
        return "Nothing is published yet."
    return f"Consumers {'still ' if still else ''}see version {pointer.version}."


def outcome(db: Db, product: Product, *, source_stopped: bool = False) -> Outcome:
    found = [finding for finding in findings(db, product) if finding.is_told]
    served = is_served(db, product)
    pinned = not served and releases.pointer(db, product.name).pinned
    # A share over the limit that an approval has let through holds back only the next candidate.
    approved = _approved(db, product) if served else set()
    kept_out = any(partition.dataset in product.datasets for partition in partitions.kept_out(db, product.name))
    held_back = (
        pinned or kept_out or any(f.blocks and (f.layer != "silver" or _extent(f) not in approved) for f in found)
    )
    consumers = served_words(db, product, still=held_back)
    found.sort(key=lambda finding: (finding.blocks, finding.key))
    paragraphs = [_paragraph(list(group), consumers) for _, group in groupby(found, lambda f: (f.blocks, f.key))]
    if pinned:
        waiting = "Newer data is waiting, but a rollback has pinned the version."
        paragraphs.append(f"{waiting} {consumers}\nNext:  medallion resume {REASON}")
    elif not any(finding.blocks for finding in found):
        paragraphs.append(consumers)
    return Outcome(1 if source_stopped else 3 if held_back else 0, paragraphs)


def _approved(db: Db, product: Product) -> set[object]:
    return {_extent(Finding(**objection)) for objection in evidence.overruled(db, product.name)}


def _extent(finding: Finding) -> object:
    return finding.key, finding.partition, finding.failed_rows


def _paragraph(group: list[Finding], consumers: str) -> str:
    first = group[0]
    lines = [finding.sentence for finding in group[:MOST_PARTITIONS]]
    if rest := len(group[MOST_PARTITIONS:]):
        lines.append(f"The same goes for {counted(rest, 'more partition')}.")
    return "\n".join(
        [*lines, f"{consumers} Owner: {first.owner}." if first.blocks else f"Owner: {first.owner}.", first.next_step]
    )
