"""Dagster renders descriptions as Markdown; users' text must stay text."""

import re


def plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>&|#~!]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)
