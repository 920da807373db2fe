"""The lab's commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
