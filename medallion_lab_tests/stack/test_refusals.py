"""An `up` that cannot succeed says why and leaves nothing running."""

import json
import socket
import subprocess
import sys

import pytest

from medallion_lab.errors import MedallionError
from medallion_lab.settings import Settings
from medallion_lab.stack import control, postgres
from medallion_lab.stack.services import UI_PORT, Layout, Service
from medallion_lab_tests.running import stack_in
from medallion_lab_tests.shop import Shop


@pytest.fixture
def stack(tmp_path):
    Shop(tmp_path, None)
    with stack_in(tmp_path) as stack:
        yield stack
        assert (stack.processes(), postgres.is_running(stack.home)) == ([], False)


def test_a_taken_port_is_named_with_the_way_to_choose_another(stack):
    with socket.create_server(("127.0.0.1", stack.ports[UI_PORT])):
        assert stack.command("up") == 1
    assert f"Port {stack.ports[UI_PORT]} is taken" in stack.said
    assert "MEDALLION_UI_PORT=" in stack.said


@pytest.mark.parametrize("port", ["http", "0", "70000"])
def test_a_port_must_be_a_port(stack, port):
    assert stack.command("up", MEDALLION_UI_PORT=port) == 2
    assert "must be a port number" in stack.said


def test_an_invalid_product_is_refused_but_does_not_hinder_down(stack):
    (stack.folder / "product.yaml").write_text("name: shop\ndatasts: {}\n")
    assert stack.command("up") == 2
    assert "datasets" in stack.said
    assert stack.command("down") == 0


def test_a_named_folder_without_a_product_is_not_taken_for_the_lab(stack):
    assert stack.command("up", "--product", "typo") == 2
    assert "There is no product" in stack.said


def test_a_service_that_dies_is_quoted_and_takes_the_others_with_it(stack):
    sound = Service("sound", (sys.executable, "-c", "import time; time.sleep(600)"), {}, lambda _: None)
    broken = Service("broken", (sys.executable, "-c", "exit('out of cheese')"), {}, lambda _: "silent", ("sound",))
    with (
        pytest.raises(MedallionError, match=r"'broken' stopped by itself\.\nout of cheese"),
        control.starting(Settings(stack.home)) as starting,
    ):
        starting.bring_up(Layout(stack.folder, stack.home, {}), [sound, broken], lambda _: None)


def test_down_spares_a_stranger_that_got_a_recycled_pid(stack):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        record = stack.service("daemon").record_file
        record.parent.mkdir(parents=True)
        record.write_text(json.dumps({"pid": stranger.pid}))
        assert (stack.command("down"), stack.said) == (0, "Nothing was running.\n")
        assert stranger.poll() is None
