"""What the dataframe peers do alike: keep the raw file, COPY the two halves, and publish the aggregate."""

import shutil
from contextlib import closing
from pathlib import Path
from typing import IO

import psycopg2

REQUIRED = ("order_id", "customer_id", "ordered_at", "country", "quantity", "unit_price", "amount")
TABLES = """
    create table orders (
        order_id text, customer_id text, ordered_at timestamptz, status text, channel text, country text,
        postal_code text, email text, sku text, quantity bigint, unit_price numeric(12,2), amount numeric(12,2));
    create table rejects (
        order_id text, customer_id text, ordered_at text, status text, channel text, country text,
        postal_code text, email text, sku text, quantity text, unit_price text, amount text)
"""
PUBLISH = """
    alter table orders add primary key (order_id);
    analyze orders;
    create schema bench_published;
    create table bench_published.daily_revenue as
    select ordered_at::date as day, country, count(*) as orders, sum(amount) as revenue from orders group by 1, 2
"""


def archive(folder: Path) -> list[Path]:
    (folder / "bronze").mkdir()
    return [Path(shutil.copy(file, folder / "bronze")) for file in sorted((folder / "inbox" / "orders").iterdir())]


def store(url: str, good: IO[bytes], bad: IO[bytes]) -> None:
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(TABLES)
        cursor.copy_expert("copy orders from stdin (format csv)", good, 1 << 20)
        cursor.copy_expert("copy rejects from stdin (format csv)", bad, 1 << 20)
        cursor.execute(PUBLISH)
