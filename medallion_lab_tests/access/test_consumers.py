import psycopg2.errors
import pytest

from medallion_lab_tests.access.helpers import ask, new_login, read
from medallion_lab_tests.conftest import administer
from medallion_lab_tests.gold.helpers import BY_DAY, resume, rollback, sell
from medallion_lab_tests.shop import REVENUE, Shop

REACH = """
    select nspname || '.' || relname from pg_class c join pg_namespace n on n.oid = relnamespace
    where nspname not in ('pg_catalog', 'information_schema', 'pg_toast') and relkind in ('r', 'v', 'm', 'p', 'S')
      and (has_any_column_privilege(c.oid, 'select') or has_table_privilege(c.oid, 'insert, update, delete, truncate'))
    order by 1"""
TOTAL = "select sum(revenue) from shop_published.revenue"


def login(shop, folder):
    assert ask(shop, "access", "--login", f'Ana "{folder.name}" @ %') == 0, shop.said
    return shop.said.splitlines()[-1]


def test_a_consumer_reads_the_published_version_and_nothing_else(shop, tmp_path):
    other = Shop(tmp_path / "other", shop.url)
    other.define(name="other")
    shop.define(revenue=BY_DAY)
    assert (sell(other, {1: 7}), sell(shop, {1: 100}), sell(shop, {2: 1})) == (0, 0, 3)
    url = login(shop, tmp_path)
    assert read(url, REACH) == [("shop_published.revenue",)]
    assert read(url, TOTAL) == [(100,)]
    spy = """
        create function pg_temp.spy(n numeric) returns boolean language plpgsql cost 0.0001
        as 'begin assert n = 100; return true; end';
        select revenue from shop_published.revenue where pg_temp.spy(revenue)"""
    assert read(url, spy) == [(100,)]
    shop.sql("analyze")
    assert read(url, "select tablename from pg_stats where schemaname <> 'pg_catalog' and tablename !~ '^sql_'") == []
    for query in (
        "table shop_silver.orders",
        "table other_published.revenue",
        "create view shop_published.v as select",
    ):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            read(url, query)


def test_a_consumer_keeps_reading_through_new_tables_new_columns_and_rollbacks(shop, tmp_path):
    sell(shop, {1: 5})
    url, (name, plain) = login(shop, tmp_path), new_login(shop)
    shop.sql(f"grant usage on schema shop_published to {name}; grant select on shop_published.revenue to {name}")
    retyped = {"sql": "select sum(amount)::int as revenue from orders"}
    shop.define(gold={"revenue": retyped, "counts": {"sql": "select count(*) as n from orders"}})
    assert sell(shop, {2: 6}) == 0
    assert (read(url, TOTAL), read(plain, TOTAL), read(url, "table shop_published.counts")) == ([(11,)],) * 2 + (
        [(2,)],
    )
    shop.define(gold={"revenue": REVENUE})
    assert sell(shop, {3: 7}) == 0
    rollback(shop)
    assert (read(url, TOTAL), read(plain, TOTAL), read(url, "table shop_published.counts")) == ([(11,)],) * 2 + (
        [(2,)],
    )
    assert (resume(shop), read(url, TOTAL), read(plain, TOTAL)) == (0, [(18,)], [(18,)])


def test_a_consumer_of_one_database_cannot_read_its_namesake_in_another(shop, tmp_path, server_url):
    sell(shop, {1: 5})
    administer(server_url, f"create database {shop.url.rpartition('/')[2]}_live")
    namesake = Shop(tmp_path / "namesake", f"{shop.url}_live")
    sell(namesake, {1: 9})
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        read(login(shop, tmp_path) + "_live", TOTAL)


def test_an_account_that_may_not_make_roles_publishes_and_is_told_what_to_ask_for(shop, tmp_path):
    name, url = new_login(shop)
    shop.sql(f"grant create on database {shop.value('select current_database()')} to {name}")
    modest = Shop(tmp_path, url)
    assert (sell(modest, {1: 5}), modest.total) == (0, 5)
    told = modest.value("select message from medallion.journal where kind = 'access'")
    assert (ask(modest, "access"), modest.said) == (1, told)
    shop.sql(told.splitlines()[1].partition(":  ")[2])
    assert ask(modest, "access", "--login", name + "_ana") == 1
    shop.sql(modest.said.rpartition(":  ")[2])
    assert read(url.replace(":open@", "_ana:...@"), TOTAL) == [(5,)]


def test_a_login_that_exists_keeps_its_password(shop):
    sell(shop, {1: 5})
    name, url = new_login(shop)
    assert ask(shop, "access", "--login", name) == 2
    shop.sql(shop.said.rpartition(":  ")[2])
    assert read(url, TOTAL) == [(5,)]
