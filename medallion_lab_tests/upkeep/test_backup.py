"""The commands are those of docs/upkeep.md."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from medallion_lab.defs import forms
from medallion_lab.errors import MedallionError
from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab.stack.postgres import binaries
from medallion_lab.stack.postgres.account import Account
from medallion_lab_tests.conftest import administer
from medallion_lab_tests.shop import SIGNED, Shop
from medallion_lab_tests.silver.helpers import orders, picture
from medallion_lab_tests.upkeep.helpers import ALL_BUT_THE_LEDGER, HEADER, SERVED, rebuild, trade, verify

PAGE = (Path(__file__).parents[2] / "docs/upkeep.md").read_text()
COLD_COPY, DUMP, RESTORE, DUMP_LEDGER = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
RECORD = "select at, message from medallion.journal where kind in ('decision', 'published') order by id"


@pytest.fixture
def shop(tmp_path, database_url):
    return Shop(tmp_path / "shop", database_url)


def type_in(shop, script, **variables):
    programs = binaries.find(Account(os.getuid(), os.getgid()), None)
    path = os.pathsep.join([str(Path(sys.executable).parent), str(programs), os.environ["PATH"]])
    environment = shop.environment | {"PATH": path} | variables
    done = subprocess.run(
        ["sh", "-ec", script], cwd=shop.folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def lose_everything(shop):
    server, _, name = shop.url.rpartition("/")
    administer(f"{server}/postgres", f"drop database {name} with (force)", f"create database {name}")
    shutil.rmtree(shop.settings.home)
    shutil.rmtree(shop.folder / "inbox")


def goes_on(shop):
    shop.fix("order_id = '5'", amount="1")
    return orders(shop, 3, "8,@,20,b", header=HEADER), shop.total


def test_a_dump_and_a_copy_of_bronze_restore_everything(shop):
    trade(shop)
    shop.sql("create view mine as select sum(revenue) from shop_published.revenue")
    before = picture(shop), shop.version, shop.sql(RECORD)
    type_in(shop, DUMP)
    lose_everything(shop)
    type_in(shop, RESTORE)
    assert (picture(shop), shop.version, shop.sql(RECORD), shop.value("table mine")) == (*before, SERVED)
    shop.do(forms.Rollback(to=1, **SIGNED))
    assert (shop.total, shop.do(forms.Resume(**SIGNED)), goes_on(shop)) == (100, 0, (0, SERVED + 21))


def test_the_ledger_and_bronze_alone_rebuild_the_served_version(shop):
    trade(shop)
    before = picture(shop), shop.version, shop.sql(RECORD)
    type_in(shop, DUMP_LEDGER)
    lose_everything(shop)
    type_in(shop, RESTORE.replace("medallion verify", "medallion verify || true"))
    with pytest.raises(MedallionError):
        shop.do(forms.Reprocess())
    type_in(shop, "medallion rebuild; medallion verify")
    assert (picture(shop), shop.version, shop.sql(RECORD), shop.total) == (*before, SERVED)
    assert goes_on(shop) == (0, SERVED + 21)


def test_a_rebuild_does_not_let_through_what_was_rejected(shop):
    trade(shop)
    assert orders(shop, 2, "6,@,60,b", header=HEADER) == 0
    assert orders(shop, 2, "6,@,29,b", header=HEADER) == 3
    version = shop.version
    shop.sql(ALL_BUT_THE_LEDGER)
    assert (rebuild(shop), shop.version, shop.value("select to_regclass('shop_published.revenue')")) == (
        3,
        version,
        None,
    )
    assert orders(shop, 2, "6,@,60,b", "9,@,0,a", header=HEADER) == 3
    assert (shop.do(forms.Resume(**SIGNED)), shop.version, shop.total) == (0, version + 1, 170)
    assert verify(shop).differences == []


def test_a_copy_of_the_home_restores_the_private_server(tmp_path):
    home = tmp_path / "shop/.medallion"
    try:
        shop = Shop(home.parent, postgres.database_url(Settings(home)))
        orders(shop, 1, "1,@,10")
        type_in(shop, COLD_COPY, MEDALLION_DATABASE_URL="")
        shutil.rmtree(home)
        type_in(shop, "cp -a ../backup .medallion; medallion verify", MEDALLION_DATABASE_URL="")
        assert Shop(home.parent, postgres.database_url(Settings(home))).total == 10
    finally:
        postgres.stop(home)
