import json

from click.testing import CliRunner

from medallion_lab.cli import medallion
from medallion_lab_tests.shop import STATES, Shop


def invoke(folder, *arguments, url=None):
    """The command, in this process. Gives its exit code and its output."""
    arguments = [*map(str, arguments), "--product", str(folder)]
    options = {"env": {"MEDALLION_DATABASE_URL": url}, "standalone_mode": False, "catch_exceptions": False}
    result = CliRunner().invoke(medallion, arguments, **options)
    return result.return_value or 0, result.stdout


def check(shop, *arguments, history=False):
    code, output = invoke(shop.folder, "check", "--json", *arguments, url=shop.url if history else None)
    return {**json.loads(output), "exit_code": code}


def foretold(shop, *, history=False):
    report = check(shop, history=history)
    columns = ("dataset", "partition", "status", *STATES)
    return report["exit_code"], sorted(tuple(account[name] for name in columns) for account in report["accounts"])


def happened(shop):
    code = Shop.run(shop)
    return code, sorted(shop.sql(f"select dataset, partition, status, {', '.join(STATES)} from medallion.accounts"))
