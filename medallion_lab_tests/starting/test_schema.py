import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator as Validator

from medallion_lab.contract.schema import SCHEMA_FILE, schema_text
from medallion_lab_tests.starting.helpers import invoke

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [text for page in PAGES for text in re.findall(r"```yaml\n(name: .*?)```", page.read_text(), re.DOTALL)]
LAB = (ROOT / "scenarios/product.yaml").read_text()


def errors(text):
    as_an_editor_reads_it = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in Validator(json.loads(schema_text())).iter_errors(as_an_editor_reads_it)]


def test_the_committed_schema_is_current():
    Validator.check_schema(json.loads(schema_text()))
    assert (ROOT / SCHEMA_FILE).read_text() == schema_text(), f"medallion schema > {SCHEMA_FILE}"


def test_it_accepts_the_documented_products():
    assert EXAMPLES
    assert [error for text in (*EXAMPLES, LAB) for error in errors(text)] == []


@pytest.mark.parametrize("key", ["datasets", "files", "required", "severity", "max_drop", "sql"])
def test_it_refuses_a_misspelt_key(key):
    assert errors(LAB.replace(f"{key}:", f"{key}x:"))


def test_a_draft_points_editors_to_the_schema_beside_it(tmp_path):
    (tmp_path / "a.csv").write_text("id,2025\n1,2\n")
    invoke(tmp_path, "init", tmp_path / "a.csv")
    text = (tmp_path / "product.yaml").read_text()
    assert (tmp_path / re.match(r"# yaml-language-server: \$schema=(.*)", text)[1]).read_text() == schema_text()
    assert errors(text) == []
