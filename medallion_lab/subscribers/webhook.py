"""A release as one POST."""

from collections.abc import Mapping
from http import HTTPStatus

import requests

from medallion_lab.subscribers import SubscriberError

PATIENCE = 10


def post(url: str, headers: Mapping[str, str], message: Mapping[str, object]) -> None:
    """A redirect is a failure: following it would turn the POST into a GET, and lose the message."""
    headers = {"Idempotency-Key": str(message["id"]), **headers}
    try:
        with requests.post(
            url, json=message, headers=headers, timeout=PATIENCE, allow_redirects=False, stream=True
        ) as answer:
            status = answer.status_code
    except (requests.RequestException, ValueError) as error:  # Its text would quote the URL, which is often the secret.
        raise SubscriberError(f"the request failed ({type(error).__name__})") from None
    if not HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
        raise SubscriberError(f"the server answered {status}")
