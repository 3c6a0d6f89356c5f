"""Paths in an address and in a JSON document. Standard library only."""

from typing import Any
from urllib.parse import quote

from deskhand.domain.errors import RefusedError


def segment(value: str) -> str:
    """Keeps a value inside one segment of an address's path."""
    if not value.strip(". "):
        raise RefusedError(f"“{value}” is not a usable id.")
    return quote(value, safe="")


def value_at(document: Any, path: str) -> Any:
    """What is at a dotted path of keys and list positions, or None."""
    for step in filter(None, path.split(".")):
        if isinstance(document, list) and step.isdecimal():
            document = document[int(step)] if int(step) < len(document) else None
        else:
            document = document.get(step) if isinstance(document, dict) else None
    return document
