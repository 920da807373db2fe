"""The product under chaos, and what it must hold: worked out from the files, never from the ledger."""

import gzip
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta

from medallion_lab_tests.shop import Shop

CUSTOMERS = ("ann", "bob", "cy")
DAILY = "select day, sum(amount)::bigint as revenue{more} from orders group by day"
BY_CUSTOMER = "select customer_id, sum(amount)::bigint as revenue from orders group by customer_id"
STEADY = {"name": "steady", "change": "sum(revenue)", "max_rise": "400%", "severity": "critical"}


@dataclass
class Order:
    id: str
    customer: str
    amount: str
    discarded: bool = False

    @property
    def state(self):
        if self.discarded:
            return "discarded"
        return "quarantined" if not self.amount.isdecimal() else "accepted" if self.customer in CUSTOMERS else "held"


@dataclass
class Expected:
    days: dict[date, list[Order]] = field(default_factory=dict)
    blocked: date | None = None
    deliveries: int = 0
    decisions: list[str] = field(default_factory=list)
    versions: list[dict[str, int]] = field(default_factory=list)
    """Each one's revenue, by day and by customer."""
    served: int = 0
    counts_orders: bool = False

    @property
    def silver(self):
        days = ((day, orders) for day, orders in self.days.items() if day != self.blocked)
        return sorted((o.id, day, o.customer, int(o.amount)) for day, own in days for o in own if o.state == "accepted")

    @property
    def accounts(self):
        return Counter(
            "blocked" if day == self.blocked and order.state == "accepted" else order.state
            for day, orders in self.days.items()
            for order in orders
        )

    def publish(self):
        revenue = Counter()
        for _, day, customer, amount in self.silver:
            revenue.update({str(day): amount, customer: amount})
        self.versions.append(dict(revenue))
        self.served = len(self.versions)


class World(Shop):
    def __init__(self, folder, url, random):
        self.random, self.expected, self.scratch = random, Expected(), folder / "scratch"
        self.scratch.mkdir(parents=True)
        super().__init__(folder, url)
        self.write("inbox/customers.csv", "\n".join(["customer_id", *CUSTOMERS, ""]))
        self.expected.deliveries += 1

    def define(self):
        wide = self.expected.counts_orders
        columns = {
            "order_id": {"type": "text"},
            "day": {"type": "date", "required": True},
            "customer_id": {"type": "text", "required": True, "references": "customers.customer_id"},
            "amount": {"type": "decimal(12,2)" if wide else "integer", "required": True},
        }
        customers = {"source": {"files": "inbox/customers.csv"}, "columns": {"customer_id": {"type": "text"}}}
        orders = {"source": {"files": "inbox/{date}*.csv.gz"}, "block_above": "20%", "columns": columns}
        daily = {"sql": DAILY.format(more=", count(*) as orders" if wide else ""), "slice": "day", "rules": [STEADY]}
        super().define(
            datasets={"customers": customers | {"key": ["customer_id"]}, "orders": orders | {"key": ["order_id"]}},
            gold={"daily": daily, "by_customer": {"sql": BY_CUSTOMER}},
            subscribers={"lake": {"parquet": "lake"}},
        )

    @property
    def environment(self):
        return {**super().environment, "TMPDIR": str(self.scratch)}

    def new_day(self, *, orders=200, typos=0, strangers=0, scale=1):
        day = date(2026, 1, 1) + timedelta(len(self.expected.days))
        self.send(day, orders=orders, typos=typos, strangers=strangers, scale=scale)
        return day

    def send(self, day, *, orders=200, typos=0, strangers=0, scale=1):
        """The first orders have the typos, and the last the unknown customers."""
        made = [
            Order(
                f"{day}/{number}",
                "nobody" if number >= orders - strangers else self.random.choice(CUSTOMERS),
                "x" if number < typos else str(self.random.randint(50, 150) * scale),
            )
            for number in range(orders)
        ]
        lines = ["order_id,day,customer_id,amount", *(f"{o.id},{day},{o.customer},{o.amount}" for o in made), ""]
        self.write(f"inbox/{day}.csv.gz", gzip.compress("\n".join(lines).encode(), mtime=0))
        self.expected.days[day] = made
        self.expected.deliveries += 1
