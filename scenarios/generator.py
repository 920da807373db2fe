"""The files that the CRM, the ERP and the web shop send. The same arguments give the same bytes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

Integers = NDArray[np.int64]

ORDERS_A_DAY = 100_000
CUSTOMERS = 20_000
SEED = 2026
CHUNK = 100_000
WEB_SHARE = 0.3
PRICES = np.array([900, 1500, 2400, 3500, 4900, 5900, 7500, 8900, 11900, 14600])
QUANTITIES = np.array([1, 1, 1, 1, 1, 2, 2, 3, 3, 5])
AVERAGE_ORDER = round(PRICES.mean() * QUANTITIES.mean() / 100)  # In euros; the prices are in cents.
CUSTOMERS_FILE = "customers.csv"
WEB_NAMES = {
    "order_id": "Order Number",
    "customer_id": "Customer",
    "ordered_at": "Created At",
    "updated_at": "Updated At",
    "status": "Status",
    "sku": "SKU",
    "quantity": "Qty",
    "unit_price": "Price",
    "amount": "Total Price",
    "currency": "Currency",
    "country": "Shipping Country",
    "postal_code": "Shipping Zip",
    "email": "Email",
}


@dataclass(frozen=True)
class Faults:
    """What is wrong with a day's files."""

    bad_emails: int = 0
    """So many orders have an address without its @."""
    short_postal_codes: int = 0
    """So many orders have a postal code that lost its leading zero."""
    missing_customers: int = 0
    """So many orders have an empty customer_id."""
    wrong_amounts: int = 0
    """So many orders have an amount that is one euro more than their quantity times their price."""
    newcomer_orders: int = 0
    """So many orders are those of the day's `newcomer`."""
    erp_drops: str | None = None
    """The ERP's file lacks this column."""
    price_factor: float = 1
    """Every price is multiplied by this. Each order still adds up."""


SOUND = Faults()


def newcomer(day: date) -> str:
    """The id of a customer who first orders on that day."""
    return f"N{day:%Y%m%d}"


def write_customers(inbox: Path, seed: int = SEED, newcomers: Mapping[str, str] | None = None) -> Path:
    """`newcomers` gives the segment of each customer besides the usual ones."""
    random, numbers = np.random.default_rng(seed), np.arange(CUSTOMERS)
    customers = {
        "customer_id": _code("C", numbers, 6),
        "segment": _pick(random, ["consumer"] * 7 + ["business"] * 2 + ["public"], CUSTOMERS),
        "customer_since": np.datetime64("2018-01-01") + random.integers(0, 2500, CUSTOMERS),
        "Tel. no": pc.if_else(random.random(CUSTOMERS) < 0.99, _code("+49 30 23125 ", numbers, 5), None),
    }
    added = (
        pa.table(dict(zip(customers, ([name], [segment], ["2026-06-01"], [""]), strict=True)))
        for name, segment in (newcomers or {}).items()
    )
    return _write(inbox / CUSTOMERS_FILE, [pa.table(customers), *added])


def write_orders(
    inbox: Path, day: date, orders: int = ORDERS_A_DAY, faults: Faults = SOUND, seed: int = SEED
) -> list[Path]:
    """Write the ERP's file and the web shop's. Memory does not grow with `orders`."""
    counts = faults.bad_emails, faults.short_postal_codes, faults.missing_customers, faults.wrong_amounts
    if orders < max(*counts, faults.newcomer_orders, 0):
        raise ValueError(f"{orders:,} orders are too few for {faults}")

    def chunks(first: int, end: int) -> Iterator[pa.Table]:
        for start in range(first, max(end, first + 1), CHUNK):  # A file without orders still has its header.
            random = np.random.default_rng([seed, day.toordinal(), start])
            yield _orders(random, day, np.arange(start, min(start + CHUNK, end)), orders, faults)

    from_erp = orders - int(orders * WEB_SHARE)
    erp = (chunk.drop_columns(faults.erp_drops or []) for chunk in chunks(0, from_erp))
    web = map(_as_web_shop, chunks(from_erp, orders))
    return [_write(inbox / "erp" / f"{day}.csv", erp), _write(inbox / "web" / f"{day}.csv", web)]


def _orders(random: np.random.Generator, day: date, numbers: Integers, total: int, faults: Faults) -> pa.Table:
    size = len(numbers)
    # Baskets are dealt like cards, not drawn, so that even a small day's revenue is near its mean.
    quantity_index, article = np.divmod(random.permutation(numbers) % (len(PRICES) * len(QUANTITIES)), len(PRICES))
    quantity = QUANTITIES[quantity_index]
    cents = np.rint((PRICES[article] + random.integers(-300, 301, size)) * faults.price_factor).astype(np.int64)
    customer = random.integers(0, CUSTOMERS, size)
    ordered_at = np.datetime64(day, "s") + numbers * 7919 % 86_400
    postal_code = 1000 + customer * 37 % 51_000
    short = _spread(numbers, total, faults.short_postal_codes)
    bad_email = _spread(numbers, total, faults.bad_emails)
    email = _joined(_code("customer", customer, 1), pc.if_else(bad_email, ".", "@"), "example.com")
    known = pc.if_else(_spread(numbers, total, faults.newcomer_orders), newcomer(day), _code("C", customer, 6))
    return pa.table(
        {
            "order_id": _code(f"{day:%Y%m%d}-", numbers + 1, 7),
            "customer_id": pc.if_else(_spread(numbers, total, faults.missing_customers), None, known),
            "ordered_at": ordered_at,
            "updated_at": ordered_at + random.integers(0, 3600, size),
            "status": _pick(random, ["paid", "shipped"], size),
            "sku": _code("SKU-", article + 1, 3),
            "quantity": quantity,
            "unit_price": _euros(cents),
            "amount": _euros(cents * quantity + 100 * _spread(numbers, total, faults.wrong_amounts)),
            "currency": pa.repeat("EUR", size),
            "country": pc.take(["DE", "ES", "FR", "IT"], customer % 4),
            "postal_code": pc.if_else(short, _code("", 1000 + postal_code % 9000, 4), _code("", postal_code, 5)),
            "email": pc.if_else(bad_email | (customer % 10 > 0), email, None),
        }
    )


def _as_web_shop(orders: pa.Table) -> pa.Table:
    shouted = orders.set_column(orders.column_names.index("status"), "status", pc.ascii_upper(orders["status"]))
    return shouted.rename_columns(WEB_NAMES)


def _spread(numbers: Integers, total: int, count: int) -> NDArray[np.bool_]:
    """True for exactly `count` of the numbers below `total`, at even distances."""
    return numbers * count % max(total, 1) < count


def _pick(random: np.random.Generator, values: list[str], size: int) -> pa.Array:
    return pc.take(values, random.integers(0, len(values), size))


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _code(prefix: str, numbers: Integers, width: int) -> pa.Array:
    return _joined(prefix, pc.ascii_lpad(pc.cast(numbers, pa.string()), width, "0"))


def _euros(cents: Integers) -> pa.Array:
    return _joined(_code("", cents // 100, 1), _code(".", cents % 100, 2))


def _write(path: Path, tables: Iterable[pa.Table]) -> Path:
    """The file appears whole, so that a sensor never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch, rest = path.with_suffix(".tmp"), iter(tables)
    first = next(rest)
    with scratch.open("wb") as file:
        file.write(f"{','.join(first.column_names)}\n".encode())
        for table in chain([first], rest):
            csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style="none"))
    return scratch.replace(path)
