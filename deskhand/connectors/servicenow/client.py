"""ServiceNow's Table API, and the ways in which text must not act as anything else there."""

import html
import re
from datetime import UTC, datetime
from typing import Any

from deskhand.config.connectors import ServiceNowSettings
from deskhand.connectors import http
from deskhand.connectors.oauth import ClientCredentials
from deskhand.domain.errors import RefusedError
from deskhand.runtime import secrets
from deskhand.text.paths import segment

type RecordRow = dict[str, Any]  # each field has a `value` and a `display_value`


class Instance(http.JsonApi):
    def __init__(self, settings: ServiceNowSettings) -> None:
        authorization = _authorization(settings)
        super().__init__("ServiceNow", f"{settings.instance}/api/now", authorization, timeout=10)

    def rows(self, table: str, query: str, fields: str) -> list[RecordRow]:
        """A condition that it cannot use is dropped, so callers must check each row."""
        # Access rules thin a page out after it is cut, so only the Link header marks the end.
        pages = self.pages(f"/table/{table}", _asking(f"{query}^ORDERBYsys_id", fields, 200))
        return [row for page in pages for row in page["result"]]

    def sample(self, table: str, query: str, fields: str, limit: int = 50) -> list[RecordRow]:
        return list(self.get(f"/table/{table}", _asking(query, fields, limit))["result"])

    def group_id(self, name: str) -> str:
        groups = self.sample("sys_user_group", f"{equals('name', name)}^active=true", "sys_id,name")
        exact = [group for group in groups if value(group, "name").lower() == name.lower()]
        if len(exact) != 1:
            raise RefusedError(f"ServiceNow has {len(exact) or 'no'} groups named “{name}”.")
        return value(exact[0], "sys_id")

    def insert(self, table: str, values: dict[str, str], fields: str) -> RecordRow:
        return dict(self.post(f"/table/{table}", values, _showing(fields))["result"])

    def update(self, table: str, sys_id: str, values: dict[str, str], fields: str) -> RecordRow:
        path = f"/table/{table}/{segment(sys_id)}"
        return dict(self.write("PATCH", path, json=values, params=_showing(fields))["result"])


def _authorization(settings: ServiceNowSettings) -> http.Authorization:
    if not (client_id := settings.client_id):
        return http.basic(settings.username, settings.password)
    return ClientCredentials(
        "ServiceNow",
        f"{settings.instance}/oauth_token.do",
        lambda: {"client_id": client_id, "client_secret": secrets.reveal(settings.password)},
    )


def _showing(fields: str) -> dict[str, str]:
    return {"sysparm_display_value": "all", "sysparm_fields": fields}


def _asking(query: str, fields: str, limit: int) -> dict[str, str]:
    return _showing(fields) | {"sysparm_query": query, "sysparm_limit": str(limit)}


def value(row: RecordRow, field: str) -> str:
    return str((row.get(field) or {}).get("value") or "")


def label(row: RecordRow, field: str) -> str:
    return str((row.get(field) or {}).get("display_value") or "")


def moment(row: RecordRow, field: str) -> datetime:
    return datetime.fromisoformat(value(row, field)).replace(tzinfo=UTC)


def searchable(text: str) -> bool:
    """An encoded query has no dependable escape, so some text cannot be searched for."""
    return bool(text) and not re.search(r"[\^\r\n]|javascript:", text, re.IGNORECASE)


def equals(field: str, text: str) -> str:
    if not searchable(text):
        raise RefusedError(f"ServiceNow cannot be searched for this {field}.")
    return f"{field}={text}"


def inert(text: str) -> str:
    """[code] would turn what follows into HTML, and a leading javascript: would be run."""
    text = re.sub(r"\[(?=/?code\])", "[ ", text, flags=re.IGNORECASE)
    return re.sub(r"^(\s*javascript):", r"\1 :", text, flags=re.IGNORECASE)


def readable(entry: str) -> str:
    """A journal entry, with the HTML that agents put between [code] tags as plain text."""
    parts = re.split(r"\[/?code\]", entry)
    for index in range(1, len(parts), 2):
        text = re.sub(r"<(br|/p|/li|/div)\b[^<>]*>", "\n", parts[index])
        text = re.sub(r"""<a\s[^<>]*?href=["']([^"'<>]*)["'][^<>]*>""", r"(\1) ", text)
        parts[index] = html.unescape(re.sub(r"<[^<>]*>", "", text))
    return "".join(parts).strip()
