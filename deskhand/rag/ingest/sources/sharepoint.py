"""The allow-listed libraries and the pages of one SharePoint site.

Graph cannot list a site group's members, so a library's audience is configured. It is given only
to files that everybody with a right to the library can read.
"""

import time
from collections.abc import Callable
from functools import cache, partial
from html import escape
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from deskhand.config.sources import Readers, SharePointSettings
from deskhand.connectors.checking import listed
from deskhand.connectors.http import HttpError, Params
from deskhand.connectors.microsoft.graph import Graph
from deskhand.domain.errors import InputError, UnavailableError
from deskhand.domain.knowledge import EVERYONE, Audience, Document
from deskhand.rag.ingest.documents.convert import DOCUMENT_SUFFIXES, convert, size_limit, suffix_of
from deskhand.rag.ingest.documents.converted import audience_of
from deskhand.rag.ingest.sources.drive_following import DriveChanges
from deskhand.rag.ingest.sources.drive_memory import DriveItem, DriveMemory, FileVerdict
from deskhand.rag.ingest.sources.drives import DriveSource
from deskhand.text.paths import segment

# A list of permissions costs 5 of the 1,200 units that the smallest tenant has for a minute.
_SECONDS_BETWEEN_LISTS = 0.34
_FIELDS = "id,name,parentReference,file,deleted,eTag,size,webUrl,publication,sharepointIds"
_READING_ROLES = frozenset({"read", "write", "owner", "sp.full control"})
_IDENTITIES = ("siteGroup", "sharePointGroup", "group", "user", "siteUser")
_PAGES = "site pages"


class _Right(NamedTuple):
    name: str
    is_group: bool
    roles: frozenset[str]


class SharePointSource(DriveSource):
    suffixes = DOCUMENT_SUFFIXES | {".aspx"}
    fix = (
        "Check the source's `site` and library names. Give the app Sites.Selected with a grant on "
        "this site, or Sites.Read.All."
    )

    def __init__(self, settings: SharePointSettings) -> None:
        graph = Graph(
            "SharePoint", settings, f"the source {settings.name}", timeout=30, longest_wait=60
        )
        site = _Site(graph, settings)
        drives = [
            _Library(site, name, readers, partial(site.library, name))
            for name, readers in settings.libraries.items()
        ]
        if settings.pages:
            drives.append(_Library(site, _PAGES, settings.pages, site.pages_library))
        super().__init__(settings, graph, drives)


class _Site:
    def __init__(self, graph: Graph, settings: SharePointSettings) -> None:
        self.graph, self.settings = graph, settings
        self.path = cache(self._look_up_path)
        self._libraries = cache(
            lambda: graph.items(f"{self.path()}/drives", {"$select": "id,name,webUrl"})
        )

    def library(self, name: str) -> Any:
        """By its title, or by its name in the address."""
        for name_of in (lambda each: each["name"], _name_in_address):
            for library in self._libraries():
                if name_of(library).casefold() == name.casefold():
                    return library
        known = listed(library["name"] for library in self._libraries())
        raise InputError(f"The site has no library named {name}. It has: {known}.")

    def pages_library(self) -> Any:
        # Selecting `system` shows the lists that are otherwise hidden. Titles are translated.
        for each in self.graph.items(f"{self.path()}/lists", {"$select": "id,webUrl,system"}):
            if _name_in_address(each) == "SitePages":
                return self.graph.get(f"{self.path()}/lists/{segment(each['id'])}/drive")
        raise InputError("The site has no library of pages.")

    def _look_up_path(self) -> str:
        address = urlsplit(self.settings.site)
        place = address.path and f":{quote(unquote(address.path))}"
        site = self.graph.get(f"/sites/{address.hostname}{place}", {"$select": "id"})
        return f"/sites/{quote(site['id'], safe=',')}"


class _Library:
    def __init__(self, site: _Site, label: str, readers: Readers, find: Callable[[], Any]) -> None:
        self.label, self.key = label, f"{site.settings.site} {label}"
        self.limit = audience_of(readers)
        self.terms = repr((self.limit, site.settings.reviewed))
        self._site, self._graph, self._find = site, site.graph, find
        self._path = ""
        self._rights: dict[str, _Right] = {}
        self._next_list_at = 0.0

    def open(self, memory: DriveMemory) -> DriveItem:
        library = self._find()
        self._path = f"/drives/{segment(library['id'])}"
        root = self._graph.get(f"{self._path}/root", {"$select": "id"})["id"]
        self._rights = self._rights_on(root)
        if not self._rights:
            raise InputError(
                "SharePoint shows us nobody's permissions, so a file with its own cannot be told "
                "from the others. Give the app the fullcontrol role on this site."
            )
        groups = {
            key: right.name
            for key, right in self._rights.items()
            if right.is_group and right.roles & _READING_ROLES
        }
        if memory.root_groups is None:
            memory.root_groups = groups
        if lost := [name for key, name in memory.root_groups.items() if key not in groups]:
            raise InputError(
                f"{listed(lost)} can no longer read the library. Check its audience, and then set "
                "the source's `reviewed` to today's date."
            )
        verdict = FileVerdict(audience=EVERYONE, at=time.time())
        return DriveItem(id=root, name=library["name"], folder=True, verdict=verdict)

    def latest_cursor(self) -> str:
        return self._delta(f"{self._path}/root/delta", {"token": "latest"}).cursor

    def everything(self) -> DriveChanges:
        return self._delta(f"{self._path}/root/delta", {"$select": _FIELDS, "$top": 1000})

    def changes(self, memory: DriveMemory) -> DriveChanges | None:
        try:
            changes = self._delta(memory.cursor)
        except HttpError as error:
            if error.status == 410:
                return None
            raise
        for key, new in changes.items.items():
            old = memory.items.get(key)
            moved = new and old and (new.name, new.parent) != (old.name, old.parent)
            if moved and new and new.folder and key != memory.root:
                memory.listed_at = 0  # its files have new addresses, and are not reported
        return changes

    def audience(self, item: DriveItem) -> Audience:
        time.sleep(max(0.0, self._next_list_at - time.monotonic()))
        self._next_list_at = time.monotonic() + _SECONDS_BETWEEN_LISTS
        own = self._rights_on(item.id)
        if shut_out := [
            right.name
            for key, right in self._rights.items()
            if key not in own or not (own[key].roles & _READING_ROLES or own[key] == right)
        ]:
            raise InputError(f"it has permissions of its own, without {listed(shut_out)}")
        return EVERYONE

    def read(self, item: DriveItem, path: str) -> Document:
        if suffix_of(path) == ".aspx":
            return self._page(item, path)
        address = f"{self._path}/items/{segment(item.id)}/content"
        return convert(path, self._graph.download(address, max_bytes=size_limit(path)))

    def _page(self, item: DriveItem, path: str) -> Document:
        address = f"{self._site.path()}/pages/{segment(item.handle)}/microsoft.graph.sitePage"
        if not (page := self._graph.find(address, {"$select": "title,publishingState"})):
            raise InputError(f"{path}: only modern site pages can be read.")
        if (page.get("publishingState") or {}).get("level") != "published":
            raise InputError(f"{path}: it is withheld: its latest version is not published.")
        parts = (part.get("innerHtml") or "" for part in self._graph.items(f"{address}/webparts"))
        html = f'<meta charset="utf-8"><title>{escape(page["title"] or "")}</title><body>'
        html += "".join(f"<div>{part}</div>" for part in parts)
        document = convert(f"{path}.html", html.encode())
        return document.model_copy(update={"path": path, "title": page["title"] or document.title})

    def _delta(self, address: str, params: Params = None) -> DriveChanges:
        items: dict[str, DriveItem | None] = {}
        for page in self._graph.bodies(address, params):
            items |= {each["id"]: self._item(each) for each in page["value"]}  # the last one wins
            if cursor := page.get("@odata.deltaLink"):
                return DriveChanges(items, cursor)
        raise UnavailableError("SharePoint's list of changes ended early.")

    def _item(self, given: Any) -> DriveItem | None:
        if "deleted" in given:
            return None
        unique_id = (given.get("sharepointIds") or {}).get("listItemUniqueId", "")
        return DriveItem(
            id=given["id"],
            parent=(given.get("parentReference") or {}).get("id", ""),
            name=given["name"],
            folder="file" not in given,
            stamp=given.get("eTag", ""),
            url=given.get("webUrl", ""),
            size=given.get("size", 0),
            handle=unique_id,
            draft=(given.get("publication") or {}).get("level", "published") != "published",
        )

    def _rights_on(self, item_id: str) -> dict[str, _Right]:
        """A link, an app's right and one that expires open nothing to an audience."""
        rights: dict[str, _Right] = {}
        for grant in self._graph.items(f"{self._path}/items/{segment(item_id)}/permissions"):
            holder = grant.get("grantedToV2") or {}
            kind = next((kind for kind in _IDENTITIES if holder.get(kind)), None)
            ends = grant.get("expirationDateTime") or "0001"  # Graph's "never"
            if kind and not grant.get("link") and ends.startswith("0001"):
                key = f"{kind} {holder[kind].get('id') or holder[kind]['loginName']}"
                roles = frozenset(grant.get("roles", ())) | (
                    rights[key].roles if key in rights else set()
                )
                rights[key] = _Right(holder[kind].get("displayName") or key, kind != "user", roles)
        return rights


def _name_in_address(library: Any) -> str:
    return unquote(library["webUrl"].rstrip("/").rpartition("/")[2])
