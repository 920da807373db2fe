"""The real `medallion` command, in a process of its own."""

import subprocess
import sys


def medallion(arguments, folder, environment):
    """Give its exit code and all that it said, which is never a traceback."""
    done = subprocess.run(
        [sys.executable, "-m", "medallion_lab.cli", *arguments],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert "Traceback" not in done.stdout, done.stdout
    return done.returncode, done.stdout
