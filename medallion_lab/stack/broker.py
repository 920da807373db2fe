"""The Redis through which steps reach workers."""

import os
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, urlsplit

from medallion_lab.errors import UsageError

BROKER_VARIABLE = "MEDALLION_BROKER_URL"
PASSWORD_VARIABLE = "MEDALLION_BROKER_PASSWORD_FILE"


def has_broker() -> bool:
    return bool(os.environ.get(BROKER_VARIABLE))


def broker_url() -> str:
    """With its password, so no message quotes it."""
    if not has_broker():
        raise UsageError(f"A worker needs {BROKER_VARIABLE}, such as redis://:password@host:6379/0.")
    if not all(map(find_spec, ("dagster_celery", "redis"))):
        raise UsageError(f"{BROKER_VARIABLE} needs an extra:  pip install 'medallion-lab[celery]'")
    try:
        url = urlsplit(os.environ[BROKER_VARIABLE])
        sound = url.scheme in ("redis", "rediss") and url.hostname and url.port != 0 and "@" not in url.path
    except ValueError:
        sound = False
    if not sound:
        raise UsageError(f"{BROKER_VARIABLE} is not of the form redis://:password@host:6379/0.")
    if file := os.environ.get(PASSWORD_VARIABLE):
        try:
            password = quote(Path(file).read_text().strip(), safe="")
        except OSError as error:
            raise UsageError(f"Cannot read {file}, which {PASSWORD_VARIABLE} names: {error.strerror}.") from None
        url = url._replace(netloc=f"{url.username or ''}:{password}@{url.netloc.rpartition('@')[2]}")
    return url.geturl()
