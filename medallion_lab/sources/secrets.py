"""`${NAME}` in a source comes from the environment when it is used, and goes back out of whatever is said of it."""

import os
import re
from urllib.parse import quote, unquote

from medallion_lab.contract.sources import MASK, TOKEN
from medallion_lab.sources.failures import SourceError

VARIABLE = re.compile(r"\$\{(\w+)\}")
PASSWORD = re.compile(r"://[^/:]*:(.*)@|[?&;](?:password|pwd|token|secret|key|sig\w*)=([^&;]+)", re.IGNORECASE)
LOGIN = re.compile(r"[\w+]+://[^/@]*@")
SHORTEST = 4


class Secrets:
    """Remembers what it has filled in."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}

    def fill(self, text: str) -> str:
        filled = VARIABLE.sub(self._value, text)
        for found in PASSWORD.finditer(filled):
            self._masks.setdefault(found[1] or found[2] or "", "***")
        return filled

    def scrub(self, message: str) -> str:
        for secret, mask in sorted(self._masks.items(), key=lambda item: -len(item[0])):
            for spelling in {secret, unquote(secret), quote(secret), quote(secret, safe="")}:
                message = message.replace(spelling, mask) if len(spelling) >= SHORTEST else message
        return TOKEN.sub(rf"\1{MASK}", message)

    def _value(self, found: re.Match[str]) -> str:
        if not (value := os.environ.get(found[1])):
            raise SourceError("contract", f"the environment variable {found[1]} is not set")
        self._masks[value] = found[0]
        login = LOGIN.match(found.string)
        # An @ or a / in a password would end it, and the rest would be taken for the host.
        return quote(value, safe="%:") if login and found.end() < login.end() else value
