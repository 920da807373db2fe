"""PostgreSQL's SQL, from the product file or typed, only reads: though the account here is a superuser."""

import json

import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.errors import ProductError
from medallion_lab.ledger import open_ledger
from medallion_lab.warehouse import gold
from medallion_lab.warehouse.db import DatabaseError
from medallion_lab_tests.access.helpers import ask
from medallion_lab_tests.gold.helpers import last_events, sell

OWN = """
    create table public.log (n int);
    create sequence public.counter;
    create function public.note() returns int as 'insert into log values (1) returning n' language sql;
    create function public.veiled() returns int stable as 'select note()' language sql;
    create function public.add(int, int) returns int as 'select lo_create(0)::int' language sql;
    create operator public.### (function = add, leftarg = int, rightarg = int);
    create aggregate public.adding(int) (sfunc = add, stype = int);
    create view public.inner_ as select lo_create(0) as n;
    create view public.outer_ as table inner_"""
TRACES = """
    select (select count(*) from public.log), (select is_called from public.counter),
           (select count(*) from pg_largeobject_metadata), to_regclass('public.made'), current_setting('work_mem'),
           (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()),
           pg_stat_file('made', true)"""
WRITES = [
    "with w as (insert into public.log values (1) returning n) select n from w",
    "select 1; commit; set transaction read write; insert into public.log values (1)",
    "select 1) q; commit; insert into public.log values (1); select * from (select 1",
    "select 1 as n into public.made",
    "copy (select 1) to program 'touch made'",
    "do 'begin perform lo_create(0); end'",
    "select nextval('public.counter')",
    "select length(set_config('work_mem', '1MB', false))",
    "select lo_create(0)",
    "select lo_export(lo_from_bytea(0, 'x'), 'made')",
    "select length(pg_read_file('PG_VERSION'))",
    "select count(*) from pg_advisory_unlock_all()",
    "select length(query_to_xml('select pg_advisory_unlock_all()', true, true, '')::text)",
    "select public.note()",
    "select public.veiled()",
    "select count(*) from public.log where n = public.veiled()",
    "select 1 operator(public.###) 2",
    "select public.adding(1) over ()",
    "select n from public.outer_",
]


@pytest.fixture
def shop(shop):
    sell(shop, {1: 5})
    shop.sql(OWN)
    return shop


def test_the_server_lets_neither_gold_nor_a_rule_have_an_effect_whatever_the_parser_missed(shop, subtests):
    product = load_product(shop.folder)

    def build(query):
        gold.declare(db, "draft", query)
        gold.fill(db, "draft", query, pure=False)

    with open_ledger(shop.settings) as db, db.lock("ours"):
        before = db.row(TRACES)
        for query in WRITES:
            for use in (build, lambda query: gold.one_value(db, product, query, None)):
                with subtests.test(query):
                    with pytest.raises(DatabaseError, match=r"read-only|syntax error|top level"), db.transaction():
                        use(query)
                    assert db.row(TRACES) == before


def test_the_sql_command_has_no_effect(shop, subtests):
    before = shop.sql(TRACES)
    for query in (*WRITES, "delete from public.log returning n", "explain (analyze) select lo_create(0)"):
        with subtests.test(query):
            assert (ask(shop, "sql", query), shop.sql(TRACES)) == (2, before)
            assert "read-only" in shop.said or "syntax error" in shop.said


def test_the_sql_command_still_answers_what_only_reads(shop, subtests):
    for query in (
        "select revenue, ';' as \"%s {}\" from revenue; -- all",
        "with days as (table orders) select random(), clock_timestamp(), pg_total_relation_size('revenue') from days",
        "select count(*) from pg_locks, pg_stat_activity, information_schema.tables",
        "explain analyze select * from revenue",
        "explain (format json) table revenue",
        "show timezone",
        "values (1)",
    ):
        with subtests.test(query):
            assert ask(shop, "sql", "--json", query) == 0, shop.said
            assert json.loads(shop.said)


def test_a_volatile_function_is_refused_by_name_until_it_is_declared_stable(shop):
    shop.sql("create function public.twice(n numeric) returns numeric language plpgsql as 'begin return 2 * n; end'")
    rule = {"name": "doubled", "query": "select twice(1)", "min": 2}
    for written in ({"sql": "select twice(sum(amount)) as revenue from orders"}, {"rules": [rule]}):
        shop.define(revenue=written)
        with pytest.raises(ProductError, match=r"twice is volatile.*STABLE"):
            shop.run()
    shop.sql("alter function public.twice stable")
    assert (shop.run(), last_events(shop, "status")["doubled"]) == (0, "passed")
    shop.sql("alter function public.twice volatile")
    assert (sell(shop, {2: 1}), last_events(shop, "status")["doubled"]) == (3, "error")
