from concurrent.futures import ThreadPoolExecutor

import pytest

from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.warehouse.migrate import MIGRATIONS


def applied(settings):
    with open_ledger(settings) as db:
        return db.column("select version from medallion.migrations order by 1")


def test_commands_that_start_together_migrate_once(shop):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(applied, [shop.settings] * 4)) == [list(range(1, len(MIGRATIONS) + 1))] * 4


def test_a_newer_database_is_refused(shop):
    applied(shop.settings)
    shop.sql("insert into medallion.migrations values (999)")
    with pytest.raises(MedallionError, match="newer"):
        applied(shop.settings)


def test_a_view_of_the_users_own_does_not_land_in_the_ledger(shop):
    applied(shop.settings)
    shop.sql("create view mine as select * from accounts")
    assert shop.sql("select schemaname from pg_views where viewname = 'mine'") == [("public",)]
