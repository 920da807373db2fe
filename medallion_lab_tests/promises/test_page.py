import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_each_promise_names_tests_that_exist():
    promises = re.split(r"^## \d\. ", (DOCS / "promises.md").read_text(), flags=re.MULTILINE)[1:]
    named = [re.findall(r"\[`(test_\w+)`\]\((.+?)\)", promise) for promise in promises]
    assert [bool(tests) for tests in named] == [True] * 7
    assert [name for tests in named for name, file in tests if f"def {name}(" not in (DOCS / file).read_text()] == []
