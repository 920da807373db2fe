"""The commands that start and stop the stack."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from medallion_lab.cli.lab import product_folder, set_up
from medallion_lab.cli.options import PRODUCT, is_lab, keep_out_of_the_lab, product_option, product_path, settings_for
from medallion_lab.cli.output import say
from medallion_lab.errors import UsageError
from medallion_lab.wording import unknown

if TYPE_CHECKING:
    from medallion_lab.contract.model import Product
    from medallion_lab.settings import Settings
    from medallion_lab.warehouse.db import Db

GRANTS, WORKER = "grants", "worker"


@click.command()
@product_option
def up() -> None:
    """Start PostgreSQL, Dagster's UI, the sensors and the alerts, on this machine only.

    It serves the product in this folder, or else the lab. MEDALLION_UI_PORT chooses the UI's port (3000).
    """
    from medallion_lab.ledger import open_ledger
    from medallion_lab.stack import control, monitoring
    from medallion_lab.stack.services import CODE, Service, monitors, services

    for number in (signal.SIGTERM, signal.SIGHUP):  # So that they too leave nothing half started.
        signal.signal(number, signal.default_int_handler)
    settings = settings_for(product_folder())
    _check_broker(settings)
    with control.starting(settings) as stack:
        product = served_product()
        keep_out_of_the_lab(product.folder, product.name)
        layout = stack.lay_out(product.file.resolve())

        from medallion_lab.defs.instance import fail_orphans, prepare
        from medallion_lab.pipeline.session import ensure_admitted

        def before_start(service: Service) -> None:
            say(f"Starting {service.name}")
            if service.name == CODE:
                fail_orphans(db, settings, product.name)

        with open_ledger(settings) as db:
            ensure_admitted(db, product)
            described = [*services(layout, prepare(db, settings, layout)), *monitors(layout)]
            stack.bring_up(layout, described, before_start)
            database = _address(db)
    places = {s.title: f"http://{layout.host}:{layout.ports[s.port]}" for s in described if s.title and s.port}
    places |= {"PostgreSQL": database, "Product": str(product.file), "Logs": str(stack.folder)}
    say(f"{product.name} is up. New files in its inbox are published by themselves.", bold=True)
    for title, place in places.items():
        say(f"  {title:<{max(map(len, places))}}  {place}")
    if not monitoring.PROGRAMS.keys() <= layout.ports.keys():
        say("No alerts are sent: they need Prometheus and Alertmanager on PATH.")
    say("To stop:  medallion down")


@click.command()
@product_option
def down() -> None:
    """Stop the stack, its runs and the private PostgreSQL. The data is kept."""
    from medallion_lab.stack import control

    home = settings_for(product_folder()).home
    say(f"Stopped. The data is kept in {home}." if control.take_down(home) else "Nothing was running.")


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

    # Services that are started apart can agree only on a fixed port.
    ports = {setting: setting.chosen() or setting.default for setting in PORTS}
    settings, product = settings_for(product_folder()), served_product()
    layout = Layout(product.file.resolve(), settings.home, ports, host, code_host)
    with open_ledger(settings) as db:
        known = {each.name: each for each in services(layout, prepare(db, settings, layout))}
        if name not in known:
            raise UsageError(unknown("service", name, [*known, GRANTS, WORKER]))
        if name == CODE:
            _check_broker(settings)
            fail_orphans(db, settings, product.name)
    os.chdir(layout.workspace.parent)  # Dagster reads a .env in its folder, and imports from there.
    os.execve(known[name].command[0], known[name].command, known[name].full_environment())


def _export(host: str) -> None:
    """It needs no product, and starts though the ledger is away."""
    from medallion_lab.observe.exporter import serve
    from medallion_lab.stack.monitoring import METRICS_PORT
    from medallion_lab.stack.services import ui_url

    serve(settings_for(product_folder()), host, METRICS_PORT.chosen() or METRICS_PORT.default, ui_url())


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


def _check_broker(settings: "Settings") -> None:
    """Otherwise a mistake would show only in each run's failure."""
    from medallion_lab.stack.broker import has_broker

    if has_broker():
        from medallion_lab.defs.executor import check_cluster

        check_cluster(settings)


def _grant() -> None:
    """Set up the role that Grafana reads the ledger as. It needs no product."""
    from medallion_lab.ledger import open_ledger
    from medallion_lab.stack.services import ui_url
    from medallion_lab.warehouse import roles

    with open_ledger(settings_for(product_folder())) as db:
        roles.grant_monitor(db, os.environ.get(roles.PASSWORD_VARIABLE, ""), ui_url())
    say(f"The role {roles.MONITOR} may read what happened, and no record.")


def served_product(named: Path | None = None) -> "Product":
    """The product that is named, else the one in this folder, else the lab. It works outside a command too."""
    from medallion_lab.contract.document import PRODUCT_FILE
    from medallion_lab.contract.load import load_product

    with click.Context(up, parent=click.get_current_context(silent=True)) as context:
        if named:
            context.meta[PRODUCT] = named
        path = product_path()
        if PRODUCT not in context.meta and (is_lab(path) or not os.path.lexists(path / PRODUCT_FILE)):
            path = set_up(settings_for(path))
    return load_product(path)


def _address(db: "Db") -> str:
    """Without the password."""
    info = db.connection.info
    return f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}"


COMMANDS = (up, down, service)
