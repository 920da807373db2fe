"""The benchmark's input: the same bytes every time."""

import shutil
from datetime import date, timedelta
from pathlib import Path

import duckdb

CUSTOMERS = 50_000
BAD_POSTAL_CODES = 847
FIRST_DAY = date(2026, 1, 1)

ORDERS = """
    select printf('O%011d', $first + i) as order_id, printf('C%06d', h % $customers) as customer_id,
           $day::timestamp + to_seconds(i * 86400 // $rows) as ordered_at,
           ['paid', 'shipped', 'cancelled'][(1 + h // 7 % 3)::int] as status,
           ['erp', 'web'][(1 + h // 11 % 2)::int] as channel,
           ['FR', 'DE', 'ES', 'IT'][(1 + h // 13 % 4)::int] as country,
           case when i % ($rows // greatest($bad, 1)) = 0 and i < $rows // greatest($bad, 1) * $bad then '7500'
                else printf('%05d', h // 17 % 99000) end as postal_code,
           printf('buyer%d@example.com', h % $customers) as email, printf('SKU-%04d', h // 19 % 5000) as sku,
           1 + h // 23 % 5 as quantity, ((100 + h // 29 % 8000) * 0.01)::decimal(12,2) as unit_price,
           (quantity * unit_price)::decimal(12,2) as amount
    from (select i, (hash($first + i) >> 2)::bigint as h from range($rows) t(i))
"""


def new_product(folder: Path) -> Path:
    (folder / "inbox" / "orders").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("product.yaml"), folder)
    lines = ["customer_id", *(f"C{number:06}" for number in range(CUSTOMERS))]
    (folder / "inbox" / "customers.csv").write_text("\n".join(lines) + "\n")
    return folder


def write_day(folder: Path, day: int, rows: int, bad: int = BAD_POSTAL_CODES) -> Path:
    """Day 0 is the first. No two days share a key."""
    when = FIRST_DAY + timedelta(days=day)
    file = folder / "inbox" / "orders" / f"{when}.csv"
    values = {"first": day * 100_000_000, "customers": CUSTOMERS, "day": when, "rows": rows, "bad": bad}
    with duckdb.connect() as engine:
        engine.sql(ORDERS, params=values).write_csv(str(file))
    return file
