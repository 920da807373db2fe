"""What the ledger says of the lab. Scenarios keep no state of their own."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from medallion_lab.observe.status import status
from medallion_lab.warehouse.db import Db, Row

PRODUCT = "sales"
FIRST_DAY = date(2026, 6, 1)


@dataclass(frozen=True)
class Readings:
    db: Db

    def status(self) -> dict[str, Any]:
        return status(self.db, PRODUCT)

    def version(self) -> int:
        """The version that consumers see, or 0."""
        return self.status()["version"] or 0

    def next_version(self) -> int:
        query = "select coalesce(max(version), 0) + 1 from medallion.releases where product = {product}"
        return int(self.db.value(query, product=PRODUCT))

    def next_day(self) -> date:
        last = self.db.value(
            "select max(partition)::date from medallion.deliveries where product = {product} and dataset = 'orders'",
            product=PRODUCT,
        )
        return last + timedelta(days=1) if last else FIRST_DAY

    def blocked_days(self) -> list[date]:
        return [day for day, account in self._accounts().items() if account.status != "loaded"]

    def rejected_days(self) -> list[date]:
        """The days that the latest candidate would have added or restated, if it was rejected."""
        latest = self.latest_release()
        if not latest or latest.status != "rejected":
            return []
        table = latest.evidence["tables"].get("daily_revenue", {})
        return sorted(date.fromisoformat(day) for kind in ("added", "restated") for day in table.get(kind, ()))

    def troubled_days(self) -> list[date]:
        """The days that are blocked or rejected, or have records set aside."""
        set_aside = [day for day, account in self._accounts().items() if account.quarantined or account.held]
        return sorted({*self.blocked_days(), *self.rejected_days(), *set_aside})

    def states(self, day: date) -> dict[str, int]:
        """How many of the day's records are in each state that has any."""
        account = self._accounts().get(day)
        counts = account._asdict() if account else {}
        return {state: count for state, count in counts.items() if type(count) is int and count and state != "received"}

    def silver(self, day: date) -> Row:
        return self.db.row(
            "select count(*) as rows, count(distinct order_id) as keys,"
            " count(*) filter (where cardinality(_tags) > 0) as tagged"
            " from sales_silver.orders where _partition = {day}",
            day=str(day),
        )

    def published(self, day: date) -> tuple[int, Decimal]:
        """The day's orders and revenue, as consumers see them."""
        query = "select orders, revenue from sales_published.daily_revenue where day = {day}"
        row = self.db.row(query, day=day) if self.version() else None
        return (row.orders, row.revenue) if row else (0, Decimal(0))

    def silver_revenue(self, day: date) -> Decimal:
        query = "select coalesce(sum(amount), 0) from sales_silver.orders where _partition = {day}"
        return Decimal(self.db.value(query, day=str(day)))

    def latest_release(self) -> Row:
        return self.db.row(
            "select * from medallion.releases where product = {product} order by candidate_id desc limit 1",
            product=PRODUCT,
        )

    def failed_rows(self, rule: str, day: date) -> int | None:
        """What the quality log has of the rule's last evaluation on that day."""
        failed: int | None = self.db.value(
            "select failed_rows from medallion.dq_events"
            " where pipeline = {product} and rule = {rule} and partition = {day} order by id desc limit 1",
            product=PRODUCT,
            rule=rule,
            day=str(day),
        )
        return failed

    def retries(self) -> int:
        """How often the last run to ask the sources tried one again."""
        query = (
            "select count(*) from medallion.journal where kind = 'retry' and run_id = ("
            " select run_id from medallion.dq_events where pipeline = {product} and layer = 'bronze'"
            " order by id desc limit 1)"
        )
        return int(self.db.value(query, product=PRODUCT))

    def rejected_customers(self) -> dict[str, str]:
        """The state now of each customer who was ever set aside."""
        query = (
            "select distinct on (1) payload ->> 'customer_id', state from medallion.quarantine"
            " where product = {product} and dataset = 'customers' order by 1, delivery_id desc"
        )
        return dict(self.db.rows(query, product=PRODUCT))

    def open_incidents(self) -> list[str]:
        """By the name of their rule."""
        return [incident["rule"] for incident in self.status()["incidents"]]

    def _accounts(self) -> dict[date, Row]:
        query = "select * from medallion.accounts where product = {product} and dataset = 'orders' order by partition"
        return {date.fromisoformat(row.partition): row for row in self.db.rows(query, product=PRODUCT)}
