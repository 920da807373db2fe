import tempfile
import threading
from pathlib import Path

import pytest

from medallion_lab import scratch


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_what_a_killed_process_left_goes_and_all_else_stays(tmp_path):
    (tmp_path / f"{scratch.PREFIX}folder").mkdir()
    for name in (f"{scratch.PREFIX}folder/spill", f"{scratch.PREFIX}file", "theirs"):
        (tmp_path / name).touch()
    with scratch.scratch_file() as file, scratch.scratch_folder() as first, scratch.scratch_folder() as second:
        assert set(tmp_path.iterdir()) == {Path(file.name), first, second, tmp_path / "theirs"}
    assert list(tmp_path.iterdir()) == [tmp_path / "theirs"]


def test_a_sweep_never_takes_what_is_being_made_or_closed():
    stop = threading.Event()

    def sweep():
        while not stop.is_set():
            scratch.sweep()

    sweeper = threading.Thread(target=sweep)
    sweeper.start()
    try:
        for _ in range(200):
            with scratch.scratch_file() as file, scratch.scratch_folder() as folder:
                assert Path(file.name).is_file()
                assert folder.is_dir()
    finally:
        stop.set()
        sweeper.join()
