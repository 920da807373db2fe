"""The benchmark's work with dataframely and COPY: with_dataframely.py FOLDER URL"""

import io
import sys
from pathlib import Path

import dataframely as dy
import polars as pl
from common import archive, store

folder, url = Path(sys.argv[1]), sys.argv[2]
customers = pl.read_csv(folder / "inbox" / "customers.csv", infer_schema=False)["customer_id"].implode()


class Orders(dy.Schema):
    order_id = dy.String(primary_key=True)
    customer_id = dy.String(check=lambda value: value.is_in(customers))
    ordered_at = dy.Datetime()
    status = dy.String(nullable=True, check=lambda value: value.is_in(["paid", "shipped", "cancelled"]))
    channel = dy.String(nullable=True, check=lambda value: value.is_in(["erp", "web"]))
    country = dy.String()
    postal_code = dy.String(nullable=True, regex=r"^\d{5}$")
    email = dy.String(nullable=True, regex=r"^[^@]+@[^@]+$")
    sku = dy.String(nullable=True)
    quantity = dy.Int64(min=1)
    unit_price = dy.Decimal(12, 2)
    amount = dy.Decimal(12, 2, min=0)

    @dy.rule()
    def amount_reconciles(cls) -> pl.Expr:  # noqa: N805
        return pl.col("amount") == pl.col("quantity") * pl.col("unit_price")


def as_csv(frame: pl.DataFrame) -> io.BytesIO:
    out = io.BytesIO()
    frame.write_csv(out, include_header=False)
    out.seek(0)
    return out


text = pl.scan_csv(archive(folder), infer_schema=False)
timed = text.with_columns(pl.col("ordered_at").str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False))
good, failures = Orders.filter(timed.collect(), cast=True)
store(url, as_csv(good), as_csv(failures.invalid()))
