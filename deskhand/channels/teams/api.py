"""The calls that the bot makes to Microsoft."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from deskhand.channels.chat import MAX_DOWNLOAD_BYTES
from deskhand.config.chat import TeamsSettings
from deskhand.connectors.http import HttpError, JsonApi, ReadOnlyApi, odata_string
from deskhand.connectors.oauth import microsoft_token
from deskhand.domain.errors import OutcomeUnknownError, RefusedError, UnavailableError
from deskhand.domain.inbound import Address
from deskhand.text.paths import segment

_PASTED_IMAGE = r"(?:/[\w-]+)*/(?:v3/attachments|v1/objects)/[\w-]+/views/\w+"
_IMAGE_HOST = r"https://[a-z0-9-]+\.asm\.skype\.com"
_FILE_HOST = r"https://[a-z0-9-]+\.sharepoint\.com"


class TeamsApi:
    def __init__(self, settings: TeamsSettings) -> None:
        self._settings = settings
        self._bot = {"id": f"28:{settings.app_id}"}
        app = (settings.tenant_id, settings.app_id, settings.client_secret)
        self._grant = microsoft_token(
            *app, "https://api.botframework.com/.default", settings.login_url
        )
        self._graph = ReadOnlyApi(
            "Microsoft Graph",
            settings.graph_url,
            microsoft_token(*app, "https://graph.microsoft.com/.default", settings.login_url),
        )
        # One client for each region, so that each has its own record of failures.
        self._at = cache(lambda url: JsonApi("Teams", url, self.sign_in, longest_wait=0))

    def sign_in(self) -> str:
        try:
            return self._grant()
        except RefusedError as error:  # an operator can mend it, so no message is given up
            raise UnavailableError(str(error)) from error

    def member(self, service_url: str, conversation: str, user: str) -> dict[str, Any]:
        path = f"/v3/conversations/{segment(conversation)}/members/{segment(user)}"
        with _repeatable():
            return dict(self._at(service_url).get(path))

    def open_chat(self, service_url: str, person: str) -> str:
        """Teams refuses unless the app is installed for them."""
        tenant = self._settings.tenant_id
        parameters = {
            "bot": self._bot,
            "members": [{"id": person}],
            "tenantId": tenant,
            "channelData": {"tenant": {"id": tenant}},
        }
        with _repeatable():
            return str(self._at(service_url).post("/v3/conversations", parameters)["id"])

    def send(self, address: Address, activity: dict[str, Any]) -> str:
        activity = self._addressed(activity, address)
        with _repeatable():
            sent = self._at(address.route["service_url"]).post(_activities(address), activity)
        return str((sent or {}).get("id", ""))

    def update(self, address: Address, activity_id: str, activity: dict[str, Any]) -> None:
        path = f"{_activities(address)}/{segment(activity_id)}"
        activity = self._addressed(activity, address)
        with _repeatable():
            self._at(address.route["service_url"]).put(path, {**activity, "id": activity_id})

    def people_with(self, email: str) -> list[str]:
        """Entra object ids. Teams itself cannot find anybody by address."""
        query = {"$filter": f"mail eq {odata_string(email)}", "$select": "id"}
        return [user["id"] for user in self._graph.get("/v1.0/users", query)["value"]]

    def download(self, url: str) -> bytes:
        """A file's address carries its own permission. Only a pasted image gets our token."""
        service_host = re.escape("/".join(self._settings.api_url.split("/")[:3]))
        if found := re.fullmatch(f"({service_host}|{_IMAGE_HOST}){_PASTED_IMAGE}", url):
            teams = ReadOnlyApi("Teams", found[1], self.sign_in)
            return teams.download(url, max_bytes=MAX_DOWNLOAD_BYTES)
        if found := re.match(f"({service_host}|{_FILE_HOST})/", url):
            return _SharePoint("SharePoint", found[1]).file(url)
        raise RefusedError("That file is not stored in Teams or SharePoint.")

    def _addressed(self, activity: dict[str, Any], address: Address) -> dict[str, Any]:
        conversation = {"id": address.route["conversation"]}
        return {**activity, "from": self._bot, "conversation": conversation}


class _SharePoint(ReadOnlyApi):
    def file(self, url: str) -> bytes:
        """Follows no redirect: anybody can have a SharePoint site, and point it anywhere."""
        request = self._request("GET", url, {"Accept": "*/*"})
        return self._send(request, changes=False, max_bytes=MAX_DOWNLOAD_BYTES)[1]


def _activities(address: Address) -> str:
    return f"/v3/conversations/{segment(address.route['conversation'])}/activities"


@contextmanager
def _repeatable() -> Iterator[None]:
    """A post whose outcome is unknown is repeated: twice is better than never."""
    try:
        yield
    except OutcomeUnknownError as error:
        raise UnavailableError(str(error)) from error
    except HttpError as error:
        if error.status in (401, 412):  # our credentials; a clash with another write
            raise UnavailableError(str(error)) from error
        raise
