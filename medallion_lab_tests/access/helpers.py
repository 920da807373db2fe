import uuid
from contextlib import closing
from urllib.parse import urlsplit

import psycopg2
from click.testing import CliRunner

from medallion_lab.cli import medallion
from medallion_lab.errors import MedallionError


def ask(shop, *arguments, color=False):
    """Run a command in this process. Give its exit code; its output, or its error, is in `said`."""
    command = ["--product", str(shop.folder), *arguments]
    answer = CliRunner().invoke(medallion, command, env=shop.environment, standalone_mode=False, color=color)
    assert answer.exception is None or isinstance(answer.exception, MedallionError), answer.exception
    shop.said = answer.output + str(answer.exception or "")
    return answer.exception.exit_code if answer.exception else answer.return_value or 0


def new_login(shop):
    """The name and the URL of a role that may do nothing yet."""
    name, url = f"user_{uuid.uuid4().hex}", urlsplit(shop.url)
    shop.sql(f"create role {name} login password 'open'")
    return name, f"postgresql://{name}:open@{url.hostname}:{url.port}{url.path}"


def read(url, query):
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()
