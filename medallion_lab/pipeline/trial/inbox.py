"""The deliveries that a run would take now, kept in a temporary folder in place of Bronze."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count, groupby
from pathlib import Path

from medallion_lab.contract.model import Dataset, Product
from medallion_lab.contract.sources import Source
from medallion_lab.errors import UsageError
from medallion_lab.pipeline.bronze import news, unseen
from medallion_lab.sources import patterns
from medallion_lab.sources.archive import Archive
from medallion_lab.sources.arrival import Arrival, chunks_of
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.files import Files
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.wording import listed

CONTRACT_SUFFIXES = (".sql", ".py", ".json")


@dataclass(frozen=True)
class Named:
    """A file on the command line, as one of a source's."""

    dataset: str
    source: str
    arrival: Arrival


def is_part_of_contract(product: Product, path: Path) -> bool:
    path = path.resolve()
    beside = path.is_relative_to(product.folder.resolve()) and path.suffix in CONTRACT_SUFFIXES
    return path == product.file.resolve() or beside


def recognise(product: Product, path: Path) -> list[Named]:
    """The sources that would take a file: where it lies, or else by its name, were it put in their folder."""
    here: list[Named] = []
    elsewhere: list[Named] = []
    for dataset in product.datasets.values():
        for source in (source for source in dataset.sources.values() if source.spec.files):
            base, rest = patterns.split(source.where)
            if not rest:
                base, rest = base[: base.rfind("/") + 1], base.rpartition("/")[2]
            root, place = _root(product, source, base), path.parent.resolve() / path.name
            inside = root is not None and place.is_relative_to(root)
            tail = (
                place.relative_to(root).as_posix() if root and inside else "/".join(place.parts[-1 - rest.count("/") :])
            )
            if partition := patterns.partition_of(rest, tail):
                arrival = Arrival(base + tail, partition, datetime.now(UTC), None, 0, lambda: _chunks(path))
                (here if inside else elsewhere).append(Named(dataset.name, source.name, arrival))
    if not here and len({named.arrival.file for named in elsewhere}) > 1:
        raise UsageError(
            f"{path} could be {listed([n.arrival.file for n in elsewhere], separator=' or ')}: put it there."
        )
    return here or elsewhere


def _root(product: Product, source: Source, base: str) -> Path | None:
    try:
        files = Files(source, product.folder)
    except SourceError:
        return None
    if files.protocol != "file":
        return None
    return (Path(files.root) if files.rest else Path(files.root).parent).resolve() if base else product.folder.resolve()


def _chunks(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from chunks_of(file)
    except OSError as error:
        raise SourceError("contract", f"cannot read {path}: {error.strerror}") from None


class Inbox:
    def __init__(self, product: Product, spool: Archive, named: Sequence[Named], last_delivery: int) -> None:
        self.product, self.spool, self.named = product, spool, named
        self.stopped: list[str] = []
        self._ids = count(last_delivery + 1)

    def new_deliveries(self, dataset: Dataset, history: Sequence[Delivery]) -> list[Delivery]:
        found: list[Delivery] = []
        for source in (source for source in dataset.sources.values() if source.spec.files):
            try:
                arrivals = {arrival.file: arrival for arrival in Files(source, self.product.folder).arrivals()}
                own = (n.arrival for n in self.named if (n.dataset, n.source) == (dataset.name, source.name))
                arrivals |= {arrival.file: arrival for arrival in own}
                found += self._take(source, arrivals, [d for d in history if d.source == source.name])
            except SourceError as error:
                self.stopped.append(f"{dataset.label(source.name)} stopped: {error}")
        return found

    def _take(self, source: Source, arrivals: Mapping[str, Arrival], history: Sequence[Delivery]) -> Iterator[Delivery]:
        due = sorted(unseen(list(arrivals.values()), history), key=lambda arrival: (arrival.partition, arrival.file))
        for partition, group in groupby(due, lambda arrival: arrival.partition):
            hashes = {arrival.file: self.spool.store(arrival.chunks()).sha256 for arrival in group}
            for file, original in news(hashes, partition, history).items():
                yield Delivery(next(self._ids), source.name, file, partition, hashes[file], is_copy=bool(original))
