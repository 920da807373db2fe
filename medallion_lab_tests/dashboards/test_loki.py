"""Against a real Loki, on the committed configuration."""

import json
import subprocess
from contextlib import contextmanager
from threading import Event, Thread

import pytest
import requests

from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.observe import logs
from medallion_lab.stack.ports import LOOPBACK, free_port
from medallion_lab_tests.dashboards.boards import ROOT, filled, queries
from medallion_lab_tests.dashboards.servers import Loki, program, serving
from medallion_lab_tests.running import eventually

WRITE = """
    insert into medallion.journal (product, run_id, at, level, kind, message, details)
    values ({product}, 'run', now() - {age}::interval, 'info', 'test', {message}, '{{}}')
"""


@pytest.fixture(scope="module")
def alertmanager_address():
    return f"{LOOPBACK}:{free_port()}"


@pytest.fixture(scope="module")
def loki(tmp_path_factory, alertmanager_address):
    server = Loki(tmp_path_factory.mktemp("loki"), f"http://{alertmanager_address}")
    with server.running():
        yield server


@pytest.fixture(scope="module")
def shipped(loki, lab):
    drain(lab.db, loki.url)
    return loki


@pytest.fixture
def db(shop):
    with open_ledger(shop.settings) as opened:
        yield opened


def drain(db, url):
    while logs.ship(db, url):
        pass


@contextmanager
def shipping(settings, url):
    stop = Event()
    thread = Thread(target=logs.ship_forever, args=(settings, url, stop))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def in_ledger(db):
    both = """
        select 'journal', id, run_id from medallion.journal
        union all select 'quality', id, run_id from medallion.dq_events
    """
    return sorted(map(tuple, db.rows(both)))


def in_loki(loki, product):
    streams = loki.ask(f'{{product="{product}"}}')
    lines = [(stream["stream"]["stream"], json.loads(value[1])) for stream in streams for value in stream["values"]]
    return sorted((name, line["id"], line["run_id"]) for name, line in lines)


def messages(loki, product):
    return loki.lines(f'{{product="{product}"}} | json | line_format "{{{{.message}}}}"', days=30)


def test_loki_accepts_its_configuration_as_committed():
    subprocess.run([program("loki"), f"-config.file={ROOT}/loki/loki.yaml", "-verify-config"], check=True)


def test_each_row_is_one_line_even_if_it_is_sent_again(shipped, lab):
    lab.db.execute("delete from medallion.cursors")
    drain(lab.db, shipped.url)
    assert in_loki(shipped, "sales") == in_ledger(lab.db)


def test_no_line_holds_a_record_and_no_label_a_run(shipped, lab):
    keys = lab.db.column("select payload ->> 'order_id' from medallion.quarantine")
    text = "".join(shipped.lines('{product="sales"}'))
    assert keys
    assert [key for key in keys if key in text] == []
    labels = requests.get(f"{shipped.url}/loki/api/v1/labels", timeout=30).json()["data"]
    assert set(labels) == {"job", "level", "product", "stream"}


@pytest.mark.parametrize("query", queries("medallion-loki"))
def test_logql_gives_data_of_the_chosen_product_and_run_only(shipped, query):
    assert shipped.ask(filled(query))
    assert not shipped.ask(filled(query, product='o"brien\\'))
    assert not shipped.ask(filled(query, run="no such run"))


def test_runs_go_on_while_loki_is_down_and_their_lines_arrive_when_it_is_back(shop, db, tmp_path_factory, caplog):
    loki = Loki(tmp_path_factory.mktemp("outage"), "")
    with shipping(shop.settings, loki.url):
        with loki.running():
            shop.deliver(1, "a,@,1")
            assert shop.run() == 0
            eventually(lambda: in_loki(loki, "shop") == in_ledger(db))
        caplog.clear()
        shop.deliver(2, "b,@,-1", "c,@,2")
        assert shop.run() == 0
        eventually(lambda: "Cannot send to Loki" in caplog.text)
        with loki.running():
            eventually(lambda: in_loki(loki, "shop") == in_ledger(db))


def test_late_lines_are_found_and_one_that_is_too_old_holds_up_no_other(loki, db, caplog):
    for ages in (["1 year", "20 days"], ["5 hours"], ["3 days"], ["0 seconds"], ["4 hours"]):
        for age in ages:
            db.execute(WRITE, product="ages", age=age, message=age)
        assert logs.ship(db, loki.url) == len(ages)
    assert messages(loki, "ages") == ["0 seconds", "20 days", "4 hours", "5 hours"]
    assert caplog.text.count("refuses some lines for good") == 2


def test_text_stays_text_and_a_huge_one_is_cut(loki, db):
    for message in ('"é"\n\\ {{.id}} 😀', "x" * 300_000):
        db.execute(WRITE, product="texts", age="0 seconds", message=message)
    drain(db, loki.url)
    assert messages(loki, "texts") == ['"é"\n\\ {{.id}} 😀', "x" * (logs.LONGEST_TEXT - 1) + "…"]


def test_a_wrong_address_loses_no_line(loki, db):
    db.execute(WRITE, product="astray", age="0 seconds", message="kept")
    with pytest.raises(MedallionError, match="404"):
        logs.ship(db, f"{loki.url}/elsewhere")
    drain(db, loki.url + logs.PUSH_PATH)
    assert messages(loki, "astray") == ["kept"]


def test_a_third_incident_for_one_rule_alerts_its_owner(shipped, shop, db, alertmanager_address, tmp_path):
    """The lab's postal codes fail twice, which is not enough."""
    (tmp_path / "routes.yml").write_text("{route: {receiver: nobody}, receivers: [{name: nobody}]}")
    command = [program("alertmanager", "prometheus-alertmanager"), "--config.file=routes.yml", "--storage.path=data"]
    command += [f"--web.listen-address={alertmanager_address}", "--cluster.listen-address="]
    with serving(command, tmp_path, f"http://{alertmanager_address}/-/ready"):
        for amount in (-1, 1, -2, 2, -3, 3):
            shop.deliver(1, "a,@,1", f"b,@,{amount}")
            assert shop.run() == 0
        drain(db, shipped.url)
        (alert,) = eventually(lambda: requests.get(f"http://{alertmanager_address}/api/v2/alerts", timeout=5).json())
    assert alert["labels"] == {
        "alertname": "IncidentKeepsReturning",
        "severity": "warning",
        "product": "shop",
        "dataset": "orders",
        "rule": db.value("select rule from medallion.incidents"),
        "owner": "sales-data",
    }
    assert alert["annotations"]["observed"] == "3 incidents in 24 hours"
