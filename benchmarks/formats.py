"""One day of orders in each format and spelling, beside clean CSV."""

from collections.abc import Callable, Sequence
from multiprocessing import get_context
from pathlib import Path

import duckdb
import xlsxwriter
from harness import MEDALLION, Bench, Cost
from orders import new_product, write_day

CLEAN = "clean"
# Prices large enough for a thousands mark, and a day that cannot be taken for a month.
DAY = 12
TYPED = """
    select * replace (unit_price * 101 as unit_price, amount * 101 as amount) from read_csv($file,
        types = {postal_code: varchar, unit_price: 'decimal(12,2)', amount: 'decimal(12,2)'})
"""
COMMA, GROUPED = "replace({0}::varchar, '.', ',')", "format('{{:,.2f}}', {0}::double)"
GROUPED_COMMA = f"translate({GROUPED}, ',.', '.,')"

Writer = Callable[[duckdb.DuckDBPyConnection, Path], object]


def copy(options: str, money: str = "{0}") -> Writer:
    spelt = ", ".join(f"{money.format(column)} as {column}" for column in ("unit_price", "amount"))
    return lambda engine, file: engine.execute(f"copy (select * replace ({spelt}) from orders) to '{file}' ({options})")


def excel(engine: duckdb.DuckDBPyConnection, file: Path) -> None:
    with xlsxwriter.Workbook(file, {"constant_memory": True, "default_date_format": "dd/mm/yyyy hh:mm:ss"}) as book:
        sheet, orders = book.add_worksheet(), engine.execute("select * from orders")
        sheet.write_row(0, 0, [name for name, *_ in orders.description])
        for number, row in enumerate(iter(orders.fetchone, None), 1):
            sheet.write_row(number, 0, row)


VARIANTS: dict[str, tuple[str, Writer]] = {
    CLEAN: (".csv", copy("format csv")),
    "quoted": (".csv", copy("force_quote *")),
    "decimal-commas": (".csv", copy("delimiter ';'", COMMA)),
    "thousands": (".csv", copy("format csv", GROUPED)),
    "day-first": (".csv", copy("timestampformat '%d/%m/%Y %H:%M:%S'")),
    "german": (".csv", copy("delimiter ';', timestampformat '%d.%m.%Y %H:%M:%S'", GROUPED_COMMA)),
    "gzip": (".csv.gz", copy("format csv, compression gzip")),
    "zstd": (".csv.zst", copy("format csv, compression zstd")),
    "parquet": (".parquet", copy("format parquet")),
    "json-lines": (".jsonl", copy("format json")),
    "excel": (".xlsx", excel),
}


def write_variant(folder: Path, variant: str, rows: int) -> None:
    suffix, write = VARIANTS[variant]
    product = new_product(folder) / "product.yaml"
    product.write_text(product.read_text().replace("{date}.csv", "{date}" + suffix))
    source = write_day(folder, DAY, rows)
    with duckdb.connect() as engine:
        engine.execute(f"create table orders as {TYPED}", {"file": str(source)})
        source.unlink()
        write(engine, source.with_suffix(suffix))


def formats(bench: Bench, rows: int, runs: int, variants: Sequence[str] = tuple(VARIANTS)) -> dict[str, Cost]:
    folders = {variant: bench.scratch / f"{variant}-{rows}" for variant in (CLEAN, *variants)}
    # Elsewhere, because a child's peak memory starts from its parent's.
    with get_context("spawn").Pool(1) as pool:
        pool.starmap(write_variant, [(folder, variant, rows) for variant, folder in folders.items()])
    return bench.race({variant: ([*MEDALLION, "run"], folder) for variant, folder in folders.items()}, runs)
