"""Reads a webhook's JSON, whose shape nothing guarantees. Standard library only."""

import json
from typing import Any

from deskhand.domain.errors import InputError
from deskhand.text.paths import value_at

INPUT_PREFIX = "input-"  # starts the id of each box that a form draws


class MalformedError(InputError):
    """The sender's fault, so it gets a 400. A missing secret is an `InputError` of our own."""


def json_object(document: bytes | str) -> dict[str, Any]:
    try:
        parsed = json.loads(document)
    except (ValueError, RecursionError) as error:
        raise MalformedError("The body is not JSON.") from error
    if not isinstance(parsed, dict):
        raise MalformedError("The body is not a JSON object.")
    return parsed


def text_at(payload: object, path: str) -> str:
    """The string at a dotted path, or "" if there is none."""
    value = value_at(payload, path)
    # JSON can spell half a surrogate pair, which nothing downstream can encode.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def id_at(payload: object, path: str) -> str:
    if not (value := text_at(payload, path)):
        raise MalformedError(f"{path} is missing.")
    return value


def list_at(payload: object, path: str) -> list[object]:
    value = value_at(payload, path)
    return value if isinstance(value, list) else []


def object_at(payload: object, path: str) -> dict[str, object]:
    value = value_at(payload, path)
    return value if isinstance(value, dict) else {}


def written_link(label: str, url: str) -> str:
    """A link in somebody's message as plain text: what they typed, and any address it hides."""
    address = url.removeprefix("mailto:").removeprefix("tel:")
    if not label:
        return address
    linked_by_the_app = url.startswith("tel:") or label in (address, address.partition("://")[2])
    return label if linked_by_the_app or not address else f"{label} ({address})"
