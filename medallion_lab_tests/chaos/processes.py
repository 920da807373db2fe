"""Real `medallion` processes, forked from one that has done the imports, so that no time and no kill is spent on those.

A process counts its moments: each SQL statement, Dagster's too, and each change to a file. It tells when it has come
to the one that was asked for, and there it waits to be let go.
"""

import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
import traceback
import uuid
from collections import Counter
from contextlib import suppress

import psycopg2

from medallion_lab_tests.running import PATIENCE_SECONDS

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        "pytest",
        "dagster_postgres",
        "medallion_lab.cli",
        "medallion_lab.defs.operator",
        "medallion_lab.observe.openlineage",
        "medallion_lab.subscribers.parquet",
    ]
)
FILE_EVENTS = ("os.chmod", "os.mkdir", "os.remove", "os.rename", "os.symlink", "subprocess.Popen")
STAGES = {
    "initdb": "initdb",
    "launch": "server start",
    "migrate": "migrations",
    "instance": "Dagster's tables",
    "admission": "new contract",
    "feed": "Bronze",
    "load": "Silver",
    "refine": "Silver",
    "build": "Gold",
    "certify": "certification",
    "fixes": "decision",
    "edits": "decision",
    "recover": "decision",
    "incidents": "incidents",
    "notify": "subscriber",
    "prune": "pruning",
    "rebuild": "rebuilding",
    "session": "start or end of a run",
    "step": "Dagster's events",
}


class Process:
    """`at` is a stage and the number of a moment in it, or a part of a moment's text.

    `work` stands in for the command line.
    """

    def __init__(self, shop, arguments=(), *, at=None, largest_file=None, work=None):
        self._output = shop.folder / f"said-{uuid.uuid4().hex}.txt"
        self._pipe, theirs = FORKS.Pipe()
        self.moments = []
        """The stage and the text of each that it has told of."""
        setting = shop.folder, shop.environment, self._output, largest_file
        self._process = FORKS.Process(target=_live, args=(work, list(arguments), setting, at, theirs), daemon=True)
        self._process.start()
        theirs.close()

    def arrives(self):
        """Wait for the moment. False if the process ended without it."""
        return any(wanted for wanted in self._listen())

    def go_on(self):
        with suppress(ConnectionError):  # It has ended.
            self._pipe.send(None)

    def kill(self):
        """Whether that is what it died of."""
        self._process.kill()
        return self.wait() == -signal.SIGKILL

    def stage(self):
        """What it is at just now."""
        while self._pipe.poll() and next(self._listen(), None) is not None:
            pass
        return self.moments[-1][0]

    def wait(self):
        """Give the exit code; the output is in `said`."""
        try:
            list(self._listen())
            self._process.join(PATIENCE_SECONDS)
        finally:
            self._process.kill()
        self.said = self._output.read_text()
        assert "Traceback" not in self.said, self.said
        return self._process.exitcode

    def _listen(self):
        while True:
            assert self._pipe.poll(PATIENCE_SECONDS), f"it hangs at {self.moments[-1:]}: {self._output.read_text()}"
            try:
                stage, text, wanted = self._pipe.recv()
            except (EOFError, ConnectionResetError):
                return
            self.moments.append((stage, text))
            yield wanted


def _live(work, arguments, setting, at, pipe):
    from medallion_lab.cli import main

    folder, environment, output, largest_file = setting
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    with output.open("w") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    _watch(at, pipe)
    sys.argv = ["medallion", *arguments]
    (work or main)()


def _watch(at, pipe):
    numbers, turn, connect = Counter(), threading.RLock(), psycopg2.connect

    def moment(text):
        nonlocal at
        with turn:
            stage = _stage()
            numbers[stage] += 1
            wanted = at in text if isinstance(at, str) else at == (stage, numbers[stage])
            pipe.send((stage, text[:80], wanted))
            if wanted:
                at = None
                pipe.recv()

    class Cursor(psycopg2.extensions.cursor):
        def execute(self, query, parameters=None):
            moment(query if isinstance(query, str) else query.as_string(self))
            return super().execute(query, parameters)

        def copy_expert(self, query, *rest):
            moment(query.as_string(self))
            return super().copy_expert(query, *rest)

    psycopg2.connect = lambda *given, **named: connect(*given, **{**named, "cursor_factory": Cursor})
    sys.addaudithook(lambda event, details: event in FILE_EVENTS and moment(f"{event} {details[0]}"))


def _stage():
    """By the innermost module that has a name in `STAGES`."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        package, _, module = frame.f_globals.get("__name__", "").rpartition(".")
        if package.startswith("medallion_lab.") and module in STAGES:
            return STAGES[module]
    return "other"
