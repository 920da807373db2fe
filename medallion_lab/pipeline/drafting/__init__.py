"""Draft a product from real files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from medallion_lab.contract.document import PRODUCT_FILE
from medallion_lab.contract.schema import SCHEMA_FILE, schema_text
from medallion_lab.errors import UnreadableError, UsageError
from medallion_lab.gate.engine import open_engine
from medallion_lab.pipeline.drafting.groups import find_groups
from medallion_lab.pipeline.drafting.keys import choose_key, link
from medallion_lab.pipeline.drafting.naming import Namer, reserved_words
from medallion_lab.pipeline.drafting.profile import profile
from medallion_lab.pipeline.drafting.sketch import Sketch
from medallion_lab.pipeline.drafting.writing import product_text


@dataclass(frozen=True)
class Draft:
    file: Path
    sketches: Sequence[Sketch]


def draft_product(folder: Path, paths: Sequence[Path], owner: str, encoding: str) -> Draft:
    """Write a product file, and its schema, in `folder`."""
    file = folder / PRODUCT_FILE
    if file.exists() or file.is_symlink():
        raise UsageError(f"{file} exists, and is left as it is.\nDraft in another folder with --product DIR.")
    with open_engine("UTC") as engine:
        reserved = reserved_words(engine)
        groups, namer = find_groups(folder, paths), Namer(reserved, "dataset")
        try:
            sketches = [profile(engine, namer.name(group.title), group, encoding, reserved) for group in groups]
        except UnreadableError as error:
            hint = " For a draft, give it as --encoding." if "`encoding" in str(error) else ""
            raise UsageError(f"{error}{hint}\nNothing is written.") from None
        for sketch in sketches:
            choose_key(engine, sketch)
        link(engine, sketches)
    text = product_text(Namer(frozenset(), "product").name(folder.resolve().name), owner, sketches)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / SCHEMA_FILE).write_text(schema_text(), encoding="utf-8")
        with file.open("x", encoding="utf-8") as output:
            output.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename}: {error.strerror}.") from None
    return Draft(file, sketches)
