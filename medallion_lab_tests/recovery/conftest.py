import shlex

import pytest
from click.testing import CliRunner

from medallion_lab.cli import medallion
from medallion_lab.defs.instance import URL_VARIABLE
from medallion_lab.errors import MedallionError


@pytest.fixture
def command(shop, monkeypatch):
    """The real commands, in this process: importing Dagster for each would take most of the time."""
    monkeypatch.setenv("MEDALLION_DATABASE_URL", shop.url)
    monkeypatch.setenv("MEDALLION_HOME", str(shop.settings.home))
    monkeypatch.setenv(URL_VARIABLE, "")
    monkeypatch.chdir(shop.folder)

    def invoke(arguments):
        result = CliRunner().invoke(medallion, shlex.split(arguments), standalone_mode=False)
        shop.said = result.output
        if isinstance(result.exception, MedallionError) or hasattr(result.exception, "format_message"):
            shop.said += getattr(result.exception, "format_message", result.exception.__str__)()
            return result.exception.exit_code
        if result.exception:
            raise result.exception
        return result.return_value or 0

    return invoke
