"""The command that runs one part of the stack, for a container or a supervisor."""

import os
import sys

import click

from medallion_lab.cli.lab import served_product
from medallion_lab.cli.options import product_folder, product_option, product_path, settings_for
from medallion_lab.cli.output import say
from medallion_lab.errors import UsageError
from medallion_lab.settings import Settings
from medallion_lab.wording import unknown

GRANTS, WORKER = "grants", "worker"


@click.command(hidden=True)
@click.argument("name")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--code-host", default="127.0.0.1", help="The address of the code server.")
@product_option
def service(name: str, host: str, code_host: str) -> None:
    """Run one service in the foreground, for a container or a supervisor."""
    if name == GRANTS:
        _grant()
        return
    if name == "exporter":
        _export(host)
        return
    if name == WORKER:
        sys.exit(_work())

    from medallion_lab.defs.instance import fail_orphans, prepare
    from medallion_lab.ledger import open_ledger
    from medallion_lab.stack.services import CODE, PORTS, Layout, services

    ports = {setting: setting.fixed() for setting in PORTS}
    settings, product = settings_for(product_folder()), served_product()
    layout = Layout(product.file.resolve(), settings.home, ports, host, code_host)
    with open_ledger(settings) as db:
        known = {each.name: each for each in services(layout, prepare(db, settings, layout))}
        if name not in known:
            raise UsageError(unknown("service", name, [*known, GRANTS, WORKER]))
        if name == CODE:
            check_broker(settings)
            fail_orphans(db, settings, product.name)
    os.chdir(layout.workspace.parent)  # Dagster reads a .env in its folder, and imports from there.
    os.execve(known[name].command[0], known[name].command, known[name].full_environment())


def _export(host: str) -> None:
    """It needs no product, and starts though the ledger is away."""
    from medallion_lab.observe.exporter import serve
    from medallion_lab.stack.monitoring import METRICS_PORT
    from medallion_lab.stack.services import ui_url

    serve(settings_for(product_folder()), host, METRICS_PORT.fixed(), ui_url())


def _work() -> int:
    """Run the steps of the product in this folder that come through the broker."""
    from medallion_lab.contract.load import load_product
    from medallion_lab.defs.executor import check_cluster

    settings = settings_for(product_folder())
    check_cluster(settings)
    if not settings.database_url:
        raise UsageError("A worker needs MEDALLION_DATABASE_URL: the PostgreSQL that the launcher uses.")

    from medallion_lab.defs.cluster.worker import serve

    return serve(load_product(product_path()), settings)


def _grant() -> None:
    """Set up the role that Grafana reads the ledger as. It needs no product."""
    from medallion_lab.ledger import open_ledger
    from medallion_lab.stack.services import ui_url
    from medallion_lab.warehouse import roles

    with open_ledger(settings_for(product_folder())) as db:
        roles.grant_monitor(db, os.environ.get(roles.PASSWORD_VARIABLE, ""), ui_url())
    say(f"The role {roles.MONITOR} may read what happened, and no record.")


def check_broker(settings: Settings) -> None:
    """Otherwise a mistake would show only in each run's failure."""
    from medallion_lab.stack.broker import has_broker

    if has_broker():
        from medallion_lab.defs.executor import check_cluster

        check_cluster(settings)


COMMANDS = (service,)
