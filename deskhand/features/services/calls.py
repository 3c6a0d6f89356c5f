"""Calls to a company's API. What people typed stays data, and an answer is masked plain text."""

import time
from collections.abc import Iterable
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import quote

from cachetools import TLRUCache

from deskhand.config.service_templates import Value, Values, as_text, fill, fill_data, names_in
from deskhand.config.services import Deed, Lookup, Option
from deskhand.config.texts import Texts
from deskhand.domain.errors import RefusedError
from deskhand.ports.connectors import Api
from deskhand.runtime.services import Services
from deskhand.text.paths import segment, value_at
from deskhand.text.plain import clip
from deskhand.text.redaction import redact

_VALUE_CHARACTERS = 500
_MOST_LINES = 30


class _Asked(NamedTuple):
    api: str
    path: str
    keep_minutes: float


# With the connector that answered, since new settings bring a new one.
_kept: TLRUCache[_Asked, tuple[Api, Any]] = TLRUCache(
    maxsize=64, ttu=lambda asked, _, now: now + 60 * asked.keep_minutes, timer=lambda: time.time()
)
_keeping = Lock()


def address(call: str, values: Values) -> tuple[str, str]:
    """The method and the path, with each value kept inside its own segment or parameter."""
    method, _, target = call.partition(" ")
    path, mark, query = target.partition("?")
    try:
        return method, fill(path, values, segment) + mark + fill(query, values, _escaped)
    except KeyError as missing:
        raise RefusedError(f"There is no value for {missing}.") from None


def data(template: Any, values: Values) -> Any:
    try:
        return fill_data(template, values)
    except KeyError as missing:
        raise RefusedError(f"There is no value for {missing}.") from None


def send(services: Services, deed: Deed, values: Values) -> Any:
    if not (api := services.apis.get(deed.api)):
        raise RefusedError(f"The API {deed.api} is no longer configured.")
    return api.send(*address(deed.call or "", values), data(deed.body, values))


def reply(deed: Deed, answer: Any, values: Values, texts: Texts) -> str:
    values = {**values, **picked("result", answer, names_in([deed.reply, deed.each]))}
    items = _items(answer, deed.items)[:_MOST_LINES] if deed.each else []
    lines = (fill(deed.each, values | picked("item", item, names_in(deed.each))) for item in items)
    return fill(texts.translated(deed.reply), values | {"lines": "\n".join(lines)})


def picked(name: str, answer: Any, placeholders: Iterable[str]) -> dict[str, Value]:
    """Only what the file names is taken from an answer."""
    found: dict[str, Value] = {}
    for placeholder in placeholders:
        head, _, path = placeholder.partition(".")
        if head == name and (value := _plain(path, value_at(answer, path))) is not None:
            found[placeholder] = value
    return found


def one_item(services: Services, lookup: Lookup, values: Values) -> Any:
    """None unless exactly one matches."""
    found = _matching(services, lookup, values)
    return found[0] if len(found) == 1 else None


def options(services: Services, lookup: Lookup, values: Values, keys: set[str]) -> list[Option]:
    found = []
    for item in _matching(services, lookup, values):
        name = _plain("", value_at(item, lookup.name) if isinstance(item, dict) else item)
        details = {
            key: _plain(key, value_at(item, key)) for key in keys - {"name", "aliases", "owner"}
        }
        owner = value_at(item, "owner")
        if name := clip(as_text(name or ""), 200):
            known: dict[str, Any] = {
                key: value for key, value in details.items() if value is not None
            }
            owners = (owner.lower(),) if isinstance(owner, str) and "@" in owner else ()
            found.append(Option.model_construct(None, name=name, owner=owners, **known))
    return found


def _matching(services: Services, lookup: Lookup, values: Values) -> list[Any]:
    api, (_, path) = services.apis[lookup.api], address(lookup.call, values)
    wanted = {key: as_text(value).casefold() for key, value in data(lookup.where, values).items()}

    def among(answer: Any) -> list[Any]:
        return [
            item
            for item in _items(answer, lookup.items)
            if all(
                as_text(value_at(item, key)).casefold() == value for key, value in wanted.items()
            )
        ]

    asked = _Asked(lookup.api, path, lookup.keep_minutes)
    with _keeping:
        source, answer = _kept.get(asked, (None, None))
    # Somebody who has just joined is not in a kept answer, so a miss asks again.
    if source is api and (found := among(answer)):
        return found
    answer = api.send("GET", path)
    with _keeping:
        _kept[asked] = api, answer
    return among(answer)


def _items(answer: Any, path: str) -> list[Any]:
    if not isinstance(items := value_at(answer, path), list):
        raise RefusedError(f"The answer has no list at “{path}”.")  # which is not an empty one
    return items


def _plain(key: str, value: Any) -> Value | None:
    if not isinstance(value, str):
        return value if isinstance(value, bool | int | float) else None
    # With its key, since a password is known by what it is called. Masked before the cut.
    label = f"{key.rpartition('.')[2].replace('_', ' ')}: "
    masked = redact(label + value[: 4 * _VALUE_CHARACTERS]).text
    return clip(masked.removeprefix(label), _VALUE_CHARACTERS)


def _escaped(value: str) -> str:
    return quote(value, safe="")
