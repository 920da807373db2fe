"""On small days, where the figures do not matter."""

import shlex
from dataclasses import replace

import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.defs import forms
from medallion_lab.errors import MedallionError
from medallion_lab.pipeline.run import Listener
from medallion_scenarios.catalog import find
from medallion_scenarios.lab import command_line
from medallion_scenarios.readings import Readings
from medallion_scenarios.workspace import copy_product

SIGNED = {"reason": "because", "by": "tester"}


def play(operator, numbers):
    """Give the version that is served after each."""
    return [find(number).play(operator, Listener(), orders=500)["version"] for number in numbers.split()]


def test_a_block_and_a_rejection_use_no_version_and_stay_open_until_corrected(operator):
    assert play(operator, "01 02 04 05") == [1, 2, 2, 2]
    assert set(Readings(operator.db).open_incidents()) == {"columns_present", "revenue_stable"}
    assert play(operator, "06") == [3]
    assert Readings(operator.db).open_incidents() == []


def test_a_scenario_makes_the_history_that_it_lacks_and_mends_what_another_left(operator):
    assert play(operator, "6 4 4 1 5 2") == [2, 2, 3, 5, 5, 7]


def test_a_scenario_runs_after_an_operators_own_decisions(operator):
    play(operator, "5")
    operator.perform(forms.Approve(**SIGNED))
    operator.perform(forms.Rollback(**SIGNED))
    assert play(operator, "5") == [3]


def test_a_scenario_fails_when_the_pipeline_lets_its_incident_through(operator, lab_folder):
    file = lab_folder / "product.yaml"
    file.write_text(file.read_text().replace("max_drop: 30%", "max_drop: 90%"))
    with pytest.raises(
        MedallionError, match="Scenario 05 did not end as it should: the exit code should be 3"
    ) as error:
        play(replace(operator, product=load_product(lab_folder)), "5")
    assert error.value.exit_code == 1


def test_an_edit_of_the_labs_product_is_kept(lab_folder):
    (lab_folder / "product.yaml").write_text("mine")
    copy_product(lab_folder)
    assert (lab_folder / "product.yaml").read_text() == "mine"


@pytest.mark.parametrize("where", ["a = 'b'", "a = '$HOME'", "\"a b\" = 'c'"])
def test_the_command_that_is_shown_can_be_typed(where):
    line = command_line(forms.Discard(dataset="orders", where=where, **SIGNED))
    words = shlex.split(line)
    assert words[:3] == ["medallion", "discard", "orders"]
    assert dict(zip(words[3::2], words[4::2], strict=True)) == {
        "--reason": "because",
        "--by": "tester",
        "--where": where,
    }
