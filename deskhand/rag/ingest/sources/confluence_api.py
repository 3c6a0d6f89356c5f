"""The calls that we make to Confluence Cloud. Its client can only send GET."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Any

from deskhand.config.sources import ConfluenceSettings
from deskhand.connectors.http import HttpError, Params, ReadOnlyApi, basic
from deskhand.domain.errors import RefusedError
from deskhand.text.paths import segment

_V1, _V2 = "/wiki/rest/api", "/wiki/api/v2"
_MOST = 250
_RESTRICTIONS_AT_ONCE = 100
_WITH_BODY: dict[str, str | int] = {"status": "current", "body-format": "storage", "limit": 50}


@dataclass(frozen=True)
class WikiPage:
    id: str
    title: str
    space_id: str
    parent_id: str | None
    url: str
    storage: str | None  # None if Confluence sent no body


@dataclass(frozen=True)
class ConfluenceAttachment:
    id: str
    page_id: str
    name: str
    version: int
    size: int
    url: str


@dataclass(frozen=True)
class ConfluenceReaders:
    groups: tuple[str, ...]
    emails: tuple[str, ...]  # "" for a person whose address Confluence keeps private


class ConfluenceApi:
    def __init__(self, settings: ConfluenceSettings) -> None:
        site = settings.url.removesuffix("/wiki")
        credentials = basic(settings.email, settings.token)
        self._api = ReadOnlyApi("Confluence", site, credentials, timeout=20, longest_wait=30)

    def confirm_sign_in(self) -> None:
        """A dead token can be served as a visitor, to whom every page seems deleted."""
        if self._api.get(f"{_V1}/user/current").get("type") != "known":
            raise RefusedError("Confluence did not accept our credentials.")

    def space_id(self, key: str) -> str | None:
        found = self._all(f"{_V2}/spaces", {"keys": key})
        return next((str(space["id"]) for space, _ in found), None)

    def pages_in(self, space_id: str) -> list[WikiPage]:
        return self._pages(f"{_V2}/spaces/{segment(space_id)}/pages", {})

    def pages_by_id(self, ids: tuple[str, ...]) -> list[WikiPage]:
        batches = map(",".join, batched(ids, 100))
        return [page for batch in batches for page in self._pages(f"{_V2}/pages", {"id": batch})]

    def page_titled(self, space_id: str, title: str) -> WikiPage | None:
        found = self._pages(f"{_V2}/pages", {"space-id": space_id, "title": title})
        return next(iter(found), None)

    def ancestors(self, page: WikiPage) -> list[str]:
        """Pages and folders alike."""
        path = f"{_V2}/pages/{segment(page.id)}/ancestors"
        ids = [str(each["id"]) for each, _ in self._all(path, {"limit": _MOST})]
        if page.parent_id not in ids or len(ids) >= _MOST:
            raise RefusedError("Confluence did not name all the pages above it.")
        return ids

    def restriction(self, content_id: str) -> ConfluenceReaders:
        """Its own only: Confluence leaves out the ones that it inherits."""
        path = f"{_V1}/content/{segment(content_id)}/restriction/byOperation/read"
        groups: list[str] = []
        emails: list[str] = []
        start, expand = 0, "restrictions.user,restrictions.group"
        while True:
            params: Params = {"expand": expand, "start": start, "limit": _RESTRICTIONS_AT_ONCE}
            found = self._api.get(path, params).get("restrictions") or {}
            if not all("results" in found.get(kind, ()) for kind in ("user", "group")):
                raise RefusedError("Confluence left out who may read it.")
            people, teams = found["user"]["results"], found["group"]["results"]
            emails += [person.get("email") or "" for person in people]
            groups += [team["name"] for team in teams]
            limit = found["group"].get("limit") or _RESTRICTIONS_AT_ONCE
            if max(len(people), len(teams)) < limit:
                return ConfluenceReaders(tuple(groups), tuple(emails))
            start += limit

    def space_readers(self, space_id: str) -> Iterator[tuple[str, str]]:
        """The type and id of each principal that may view the space."""
        path = f"{_V2}/spaces/{segment(space_id)}/permissions"
        for grant, _ in self._all(path, {"limit": _MOST}):
            operation = grant.get("operation") or {}
            may_view = (operation.get("key"), operation.get("targetType")) == ("read", "space")
            if may_view and (principal := grant.get("principal")):
                yield principal["type"], principal["id"]
        yield from self._readers_by_role(space_id)

    def _readers_by_role(self, space_id: str) -> list[tuple[str, str]]:
        path = f"{_V2}/spaces/{segment(space_id)}/role-assignments"
        try:
            given = [each for each, _ in self._all(path, {"limit": _MOST})]
        except HttpError as error:
            if error.status == 401:
                raise
            return []  # the site has no roles
        roles = self._all(f"{_V2}/space-roles", {"space-id": space_id, "limit": _MOST})
        viewing = given and {r["id"] for r, _ in roles if "read/space" in r["spacePermissions"]}
        principals = (each["principal"] for each in given if each.get("roleId") in viewing)
        return [(each["principalType"].lower(), each["principalId"]) for each in principals]

    def group_name(self, group_id: str) -> str:
        return str((self._api.find(f"{_V1}/group/by-id", {"id": group_id}) or {}).get("name", ""))

    def email_of(self, account_id: str) -> str:
        return (self._api.find(f"{_V1}/user", {"accountId": account_id}) or {}).get("email") or ""

    def name_of(self, account_id: str) -> str:
        try:
            user = self._api.find(f"{_V1}/user", {"accountId": account_id}) or {}
        except RefusedError:  # our account may not view profiles
            return ""
        return str(user.get("displayName") or user.get("publicName") or "")

    def attachments(self, page_id: str) -> list[ConfluenceAttachment]:
        path = f"{_V2}/pages/{segment(page_id)}/attachments"
        return [
            ConfluenceAttachment(
                each["id"], page_id, each["title"], each["version"]["number"], each["fileSize"], url
            )
            for each, url in self._all(path, {"status": "current", "limit": _MOST})
        ]

    def download(self, file: ConfluenceAttachment, limit: int) -> bytes:
        # The address in `downloadLink` refuses API tokens.
        path = f"{_V1}/content/{segment(file.page_id)}/child/attachment/{segment(file.id)}/download"
        return self._api.download(path, {"version": file.version}, max_bytes=limit)

    def _pages(self, path: str, params: dict[str, str | int]) -> list[WikiPage]:
        return [
            WikiPage(
                id=str(page["id"]),
                title=page["title"],
                space_id=str(page["spaceId"]),
                parent_id=page.get("parentId"),
                url=url,
                storage=((page.get("body") or {}).get("storage") or {}).get("value"),
            )
            for page, url in self._all(path, params | _WITH_BODY)
        ]

    def _all(self, path: str, params: dict[str, str | int]) -> Iterator[tuple[Any, str]]:
        """Each result, with its address in a browser."""
        for body in self._api.pages(
            path, params, next_link=lambda page: page.body.get("_links", {}).get("next")
        ):
            base = body.get("_links", {}).get("base") or f"{self._api.base_url}/wiki"
            for result in body["results"]:
                yield result, base + result.get("_links", {}).get("webui", "")
