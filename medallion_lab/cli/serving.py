"""The commands that start and stop the stack."""

import signal
from typing import TYPE_CHECKING

import click

from medallion_lab.cli.lab import served_product
from medallion_lab.cli.options import keep_out_of_the_lab, product_folder, product_option, settings_for
from medallion_lab.cli.output import say
from medallion_lab.cli.service import check_broker

if TYPE_CHECKING:
    from medallion_lab.warehouse.db import Db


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
    check_broker(settings)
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


def _address(db: "Db") -> str:
    """Without the password."""
    info = db.connection.info
    return f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}"


COMMANDS = (up, down)
