import psycopg2.errors
import pytest

from medallion_lab.warehouse import roles
from medallion_lab_tests.dashboards.conftest import PASSWORD

READABLE = """
    select format('select %I::text from %I.%I', attname, nspname, relname)
    from pg_attribute join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace
    where attnum > 0 and not attisdropped and relkind in ('r', 'v', 'm', 'p')
      and nspname not in ('pg_catalog', 'information_schema')
      and has_column_privilege('medallion_monitor', attrelid, attnum, 'select')
"""


@pytest.mark.parametrize(
    "secret",
    [
        "payload from medallion.quarantine",
        "reason from medallion.quarantine",
        "payload from medallion.entries",
        "after from medallion.patches",
        "details from medallion.decisions",
        "parameters from medallion.runs",
        "error from medallion.runs",
        "sample from medallion.dq_events",
        "verdicts from medallion.partitions",
        "evidence from medallion.releases",
        "objections from medallion.candidates",
        "1 from sales_silver.orders",
        "1 from sales_published.daily_revenue",
    ],
)
def test_the_monitor_is_refused_records_and_what_quotes_them(monitor, secret):
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        monitor(f"select {secret}")


def test_no_column_that_the_monitor_can_read_holds_a_rejected_records_key(lab, monitor):
    samples = lab.db.column("select jsonb_array_elements(sample) ->> 'order_id' from medallion.dq_events")
    keys = {*lab.db.column("select payload ->> 'order_id' from medallion.quarantine"), *samples} - {None}
    seen = " ".join({str(cell) for query in lab.db.column(READABLE) for (cell,) in monitor(query)})
    assert keys
    assert "postal_code_format" in seen
    assert [key for key in keys if key in seen] == []


def test_the_monitor_cannot_write_even_in_a_transaction_that_may(monitor):
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        monitor("begin read write; delete from medallion.incidents")


def test_granting_again_takes_back_what_was_added(lab, monitor):
    lab.db.execute("grant select (sample) on medallion.dq_events to medallion_monitor")
    roles.grant_monitor(lab.db, PASSWORD, "http://localhost:3000")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        monitor("select sample from medallion.dq_events")


def test_the_command_needs_a_password_and_then_makes_the_role(shop, monkeypatch):
    assert shop.command("service grants") == 2
    assert roles.PASSWORD_VARIABLE in shop.said
    monkeypatch.setenv(roles.PASSWORD_VARIABLE, PASSWORD)
    assert shop.command("service grants") == 0
    assert shop.value("select has_table_privilege('medallion_monitor', 'medallion.status', 'select')")
