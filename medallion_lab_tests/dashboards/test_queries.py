"""Every query of every dashboard has something to show after the scenarios. Those on a real Loki are in test_loki."""

import re
import subprocess

import pytest
import requests
import yaml

from medallion_lab.observe import logs
from medallion_lab.stack.ports import LOOPBACK, free_port
from medallion_lab_tests.dashboards.boards import filled, queries
from medallion_lab_tests.dashboards.servers import exporting, program, serving
from medallion_lab_tests.running import eventually


@pytest.fixture(scope="module")
def prometheus(lab, tmp_path_factory):
    """Gives a query's series, from a Prometheus that scrapes the exporter."""
    binary, folder = program("prometheus"), tmp_path_factory.mktemp("prometheus")
    port, address = free_port(), f"{LOOPBACK}:{free_port()}"
    job = {"job_name": "medallion", "scrape_interval": "2s", "static_configs": [{"targets": [f"{LOOPBACK}:{port}"]}]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    server = [binary, "--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]

    def ask(query):
        answer = requests.get(f"http://{address}/api/v1/query", {"query": query}, timeout=30)
        assert answer.ok, answer.text
        return answer.json()["data"]["result"]

    with exporting(lab.settings, port), serving(server, folder, f"http://{address}/-/ready"):
        eventually(lambda: ask("up == 1"))
        yield ask


@pytest.mark.parametrize("query", queries("medallion-ledger"))
def test_sql_gives_data_to_the_monitor(monitor, query):
    assert any(cell is not None for row in monitor(filled(query)) for cell in row)


@pytest.mark.parametrize("query", queries("medallion-ledger", "table") + queries("medallion-ledger", "barchart"))
def test_sql_shows_no_other_products_rows(monitor, query):
    assert monitor(filled(query, product="o'brien")) == []


def test_the_home_page_says_what_consumers_see_and_lack(lab, monitor):
    (question, *_) = (each.values[0] for each in queries("medallion-ledger") if "Can I trust" in each.id)
    version = lab.db.value("select version from medallion.releases where is_current")
    assert monitor(filled(question)) == [(f"Consumers see certified version {version}. Records set aside: 847.",)]


@pytest.mark.parametrize("query", queries("medallion-prometheus"))
def test_promql_gives_data_of_the_chosen_product_only(prometheus, query):
    assert prometheus(filled(query))
    assert not prometheus(filled(query, product='o"brien\\'))


@pytest.mark.parametrize("query", queries("medallion-loki", "logs"))
def test_a_log_query_turns_the_shippers_lines_into_words(lab, query):
    stream, stages = re.fullmatch(r'\{.*?stream="(\w+)"\}(.*)', filled(query)).groups()
    made = (lines(lab.db, lab.db.rows(f"select * from medallion.{table}")) for table, lines in logs.TABLES.items())
    text = "".join(f"{line.text}\n" for lines in made for line in lines if line.stream == stream)
    command = [program("logcli"), "--stdin", "--quiet", "--output=raw", "query", stages]
    shown = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout.splitlines()
    assert shown
    assert all(re.match(r"\w", line) for line in shown)
