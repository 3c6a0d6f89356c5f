"""The fields that an issue type or a request type takes when it is created."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from deskhand.connectors.atlassian import adf


@dataclass(frozen=True)
class JiraField:
    name: str
    needed: bool  # required, and with no default
    choices: tuple[str, ...]
    schema: dict[str, Any]


@dataclass(frozen=True)
class RequestForm:
    fields: dict[str, JiraField]
    on_behalf: bool

    def takes(self, field_id: str, text: str) -> bool:
        field = self.fields.get(field_id)
        return field is not None and (not field.choices or text in field.choices)

    def unfilled(self, filled: Iterable[str | None]) -> list[str]:
        left = self.fields.keys() - set(filled)
        return [
            f"{key} ({field.name}{': ' if field.choices else ''}{', '.join(field.choices)})"
            for key, field in self.fields.items()
            if field.needed and key in left
        ]


def shaped(value: Any, schema: dict[str, Any]) -> Any:
    """Text in the form that the field's type wants. Anything else is taken to be in it already."""
    if not isinstance(value, str):
        return value
    if schema.get("system") == "environment" or schema.get("custom", "").endswith(":textarea"):
        return adf.document(value)
    key = {"option": "value", "priority": "name"}.get(schema.get("type", ""))
    return {key: value} if key else value


def holds(stored: Any, setting: Any) -> bool:
    """Whether a field, as Jira shows it, has the value that a queue's settings give it."""
    if isinstance(setting, list):
        return all(holds(stored, each) for each in setting)
    if isinstance(stored, list):
        return any(holds(each, setting) for each in stored)
    if not isinstance(stored, dict):
        return bool(stored == setting)
    if isinstance(setting, dict):
        return all(holds(stored.get(key), value) for key, value in setting.items())
    return setting in (stored.get("value"), stored.get("name"), stored.get("id"))
