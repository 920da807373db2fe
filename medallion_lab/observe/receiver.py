"""The lab's stand-in for Slack or a pager: it remembers the last notifications that Alertmanager sent."""

import logging
from collections import deque
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel

REMEMBERED = 1000

log = logging.getLogger(__name__)


class Alert(BaseModel):
    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str] = {}


class Notification(BaseModel):
    """What matters of Alertmanager's webhook."""

    alerts: list[Alert]


class Receiver:
    def __init__(self) -> None:
        self._heard: deque[dict[str, Any]] = deque(maxlen=REMEMBERED)

    def hear(self, receiver: str, body: bytes) -> None:
        """Raises `ValueError` if the body is not a notification."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        for alert in Notification.model_validate_json(body).alerts:
            self._heard.append({"received_at": now, "receiver": receiver, **alert.model_dump()})
            log.info("For %r, %s: %r", receiver, alert.status, alert.annotations.get("summary", alert.labels))

    def heard(self) -> list[dict[str, Any]]:
        """Oldest first."""
        return list(self._heard.copy())
