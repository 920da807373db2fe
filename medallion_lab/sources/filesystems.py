"""Local disk, HTTP and S3 through fsspec, and what their failures mean."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import fsspec
from fsspec.core import split_protocol

from medallion_lab.sources.failures import FailureClass

SILENCE = 60
"""Seconds without a byte after which a server counts as gone."""
WEB = ("http", "https")
WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def protocol_of(location: str) -> str:
    return split_protocol(location)[0] or "file"


def open_filesystem(location: str, options: Mapping[str, Any]) -> fsspec.AbstractFileSystem:
    """Nothing is cached: a sensor's process lives for weeks."""
    protocol = protocol_of(location)
    settings: dict[str, Any] = {"skip_instance_cache": True, "use_listings_cache": False}
    if protocol in WEB:
        from aiohttp import ClientTimeout

        settings["client_kwargs"] = {
            "timeout": ClientTimeout(sock_connect=SILENCE, sock_read=SILENCE),
            "trust_env": True,
        }
    return fsspec.filesystem(protocol, **{**settings, **options})


def root_cause(error: BaseException) -> BaseException:
    """fsspec reports a web server that is down, or refuses, as a file that is not there."""
    return error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error


def is_absence(error: BaseException) -> bool:
    cause = root_cause(error)
    status = getattr(cause, "status", None) or getattr(cause, "response", {}).get("Error", {}).get("Code")
    return str(status) in ("404", "NoSuchKey") or isinstance(cause, FileNotFoundError | NotADirectoryError)


def failure_class(error: BaseException) -> FailureClass:
    cause = root_cause(error)
    if isinstance(status := getattr(cause, "status", None), int):
        return "transient" if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in WORTH_RETRYING else "contract"
    lasting = PermissionError | IsADirectoryError | ImportError | TypeError | ValueError
    denied = type(cause).__name__ in ("NoCredentialsError", "NoSuchBucket") or isinstance(cause, lasting)
    return "contract" if denied else "transient"


def in_words(error: BaseException) -> str:
    cause = root_cause(error)
    if status := getattr(cause, "status", None):
        return f"the server answered {status}"
    return getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
