import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_its_commands_run_and_print_what_it_shows(tmp_path, database_url):
    script = re.sub(r"(.+)  # exits with (\d)", r"code=0; \1 || code=$?; test $code = \2", "".join(blocks("sh")))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "MEDALLION_DATABASE_URL": database_url}
    done = subprocess.run(
        ["bash", "-ec", script + "cat product.yaml"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [shown for shown in blocks("text") if shown not in done.stdout] == [], done.stdout
