"""The command that lets consumers in."""

from urllib.parse import quote

import click

from medallion_lab.cli.options import ledger, product_option
from medallion_lab.cli.output import say
from medallion_lab.errors import MedallionError, UsageError


@click.command()
@click.option("--login", metavar="NAME", help="Make this login, and show its password once.")
@product_option
def access(login: str | None) -> None:
    """The role that reads the published tables and nothing else, and logins for it."""
    from medallion_lab.warehouse import consumers, registry
    from medallion_lab.warehouse.reports import outline

    with ledger() as (db, product):
        if not outline(db, product):
            raise UsageError(f"{product} has never run.\nFirst:  medallion run")
        with db.lock(registry.product_lock(product)):
            if not consumers.grant_reader(db, product):
                raise MedallionError(consumers.what_to_ask(db, product))
        say(f"Members of {consumers.reader_role(db, product)} read {product}_published, and nothing else.")
        if login is None:
            say("To make one:  medallion access --login NAME")
            return
        password, server = consumers.add_login(db, product, login), db.connection.info
        address = f"{quote(server.host or '', safe='')}:{server.port}/{quote(server.dbname, safe='')}"
        say(f"Keep this, since it is not shown again:\npostgresql://{quote(login, safe='')}:{password}@{address}")


COMMANDS = (access,)
