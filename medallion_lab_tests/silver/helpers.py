"""Short words for what the Silver tests do and look at."""

from medallion_lab.defs import forms
from medallion_lab_tests.shop import COLUMNS, ORDERS, SIGNED, STATES

TEXT = {"type": "text"}
INTEGER = {"type": "integer"}
DAY_1, DAY_2, DAY_3 = (f"2026-03-0{day}" for day in (1, 2, 3))
CUSTOMERS = {
    "source": {"files": "customers.csv"},
    "key": ["id"],
    "block_above": "100%",
    "columns": {"id": TEXT, "tier": INTEGER},
}
DATED = {"source": {"files": "customers/{date}.csv", "snapshot": True}}
PURCHASES = ORDERS | {"columns": {"order_id": TEXT, "customer": TEXT | {"references": "customers.id"}}}


def define(shop, **datasets):
    shop.define(datasets=datasets, gold={})


def columns(**amended):
    return {"columns": COLUMNS | amended}


def send(shop, file, *lines):
    shop.write(file, "\n".join([*lines, ""]))


def customers(shop, *lines, day=None, header="id,tier"):
    """Send a snapshot and run."""
    send(shop, f"customers/2026-03-{day:02}.csv" if day else "customers.csv", header, *lines)
    return shop.run()


def orders(shop, day, *lines, **header):
    """Send a day and run."""
    shop.deliver(day, *lines, **header)
    return shop.run()


def purchases(shop, day, *lines):
    return orders(shop, day, *lines, header="order_id,customer")


def silver(shop, dataset="orders", cells="order_id, amount::int"):
    """Its rows in order, each as a line of CSV."""
    rows = shop.sql(f"select {cells} from shop_silver.{dataset}")
    return sorted(",".join("" if cell is None else str(cell) for cell in row) for row in rows)


def entries(shop, cells="state", dataset="orders"):
    query = f"select {cells} from medallion.quarantine where dataset = '{dataset}' order by delivery_id, line"
    return [row[0] if len(row) == 1 else row for row in shop.sql(query)]


def blocks(shop):
    """Each blocked partition's rules."""
    query = "select partition, jsonb_path_query_array(blocks, '$.rule') from medallion.partitions where blocks <> '[]'"
    return dict(shop.sql(query))


def last_event(shop, rule):
    return shop.sql(f"select status, observed from medallion.dq_events where rule = '{rule}' order by id desc")[0]


def withdraw(shop, file, dataset="orders"):
    return shop.do(forms.Withdraw(dataset=dataset, file=file, **SIGNED))


def waive(shop, partition, rule, dataset="orders"):
    return shop.do(forms.Waive(dataset=dataset, partition=partition, rule=rule, **SIGNED))


def discard(shop, where, dataset="orders"):
    return shop.do(forms.Discard(dataset=dataset, where=where, **SIGNED))


def undo(shop, dataset="orders", **which):
    return shop.do(forms.Undo(dataset=dataset, **which, **SIGNED))


def reprocess(shop):
    return shop.do(forms.Reprocess())


def picture(shop):
    """All that a rebuild must leave as it is."""
    names = [name for (name,) in shop.sql("select name from medallion.datasets where active")]
    aside = "select delivery_id, line, state, rules from medallion.quarantine where state in ('quarantined', 'held')"
    return {
        "silver": {name: silver(shop, name, "*") for name in names},
        "accounts": sorted(shop.sql("select * from medallion.accounts")),
        "aside": sorted(shop.sql(aside)),
    }


def discrepancies(shop):
    """Where the accounts disagree with themselves, with the quarantine or with the stored rows."""
    found = shop.sql(f"""
        select 'sum', dataset, partition from medallion.accounts
        where received <> {" + ".join(STATES)} or least({", ".join(STATES)}) < 0
        union all
        select 'entries', dataset, partition from medallion.accounts a full join (
            select dataset, partition, count(*) filter (where state = 'quarantined') as quarantined,
                   count(*) filter (where state = 'held') as held
            from medallion.quarantine join medallion.datasets d on d.name = dataset and d.active
            where state in ('quarantined', 'held') group by 1, 2
        ) q using (dataset, partition)
        where (a.quarantined, a.held) is distinct from (coalesce(q.quarantined, 0), coalesce(q.held, 0))
        union all
        select 'unexplained', dataset, partition from medallion.quarantine
        where state in ('quarantined', 'held') and (rules = '{{}}' or reason is null)""")
    for name, number in shop.sql("select name, id from medallion.datasets"):
        found += shop.sql(f"""
            select 'rows', '{name}', delivery_id::text
            from (select _delivery, _state, count(*) from shop_store.silver_{number} group by 1, 2)
                as stored (delivery_id, state, records)
            full join (
                select t.* from medallion.tallies t join medallion.deliveries d on d.id = t.delivery_id
                where d.dataset = '{name}' and t.records <> 0
            ) t using (delivery_id, state)
            where stored.records is distinct from t.records""")
    return found
