"""The `medallion` command. Each command imports what it needs only when it runs, so the light ones start fast."""

import gc
import os
import signal
import sys

import click

from medallion_lab.cli import access, acting, evidence, lab, looking, quarantine, service, serving, starting, upkeep
from medallion_lab.cli.options import product_option
from medallion_lab.cli.output import say
from medallion_lab.errors import MedallionError
from medallion_lab.version import VERSION

INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(VERSION, prog_name="medallion")
@product_option
def medallion() -> None:
    """The data pipeline that knows what to do when data is bad.

    Exit codes: 0 done, 1 technical failure, 2 wrong usage or an invalid product, 3 quality is holding back publication.
    """


for module in (lab, starting, acting, looking, quarantine, evidence, access, upkeep, serving, service):
    for command in module.COMMANDS:
        medallion.add_command(command)


def main() -> None:
    # Importing Dagster makes a million objects that never die; the collector would walk them again and again.
    gc.set_threshold(200_000, 50, 100)
    # A script's background job starts with SIGINT ignored, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        code = medallion.main(prog_name="medallion", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except click.Abort:
        say("Interrupted. What was finished is kept, and the next run does the rest.", error=True)
        code = INTERRUPTED
    except MedallionError as error:
        say(str(error), error=True)
        code = error.exit_code
    except Exception as error:
        if os.environ.get("MEDALLION_DEBUG"):
            raise
        say(f"{type(error).__name__}: {' '.join(str(error).split())}\nMEDALLION_DEBUG=1 shows where.", error=True)
        code = 1
    gc.freeze()
    sys.exit(code)
