"""Allow-listed shared drives and folders of Google Drive, with each file's own readers."""

import time
from collections.abc import Iterable
from typing import Any

from deskhand.config.sources import GoogleDriveSettings
from deskhand.connectors.google.api import GoogleApi
from deskhand.connectors.http import HttpError
from deskhand.domain.errors import InputError, UnavailableError
from deskhand.domain.knowledge import EVERYONE, Audience, Document
from deskhand.rag.ingest.documents.convert import convert, size_limit
from deskhand.rag.ingest.documents.converted import rule_of
from deskhand.rag.ingest.sources.drive_following import DriveChanges
from deskhand.rag.ingest.sources.drive_memory import DriveItem, DriveMemory, FileVerdict
from deskhand.rag.ingest.sources.drives import DriveSource
from deskhand.text.paths import segment

_GOOGLES, _OFFICE = "application/vnd.google-apps.", "application/vnd.openxmlformats-officedocument."
_EXPORTS = {
    "document": (".docx", "wordprocessingml.document"),
    "spreadsheet": (".xlsx", "spreadsheetml.sheet"),
    "presentation": (".pptx", "presentationml.presentation"),
}
_FIELDS = (
    "id,name,mimeType,parents,driveId,trashed,modifiedTime,md5Checksum,size,webViewLink,"
    "hasAugmentedPermissions,inheritedPermissionsDisabled"
)
_GRANT_FIELDS = "type,role,view,emailAddress,domain,allowFileDiscovery,expirationTime,deleted"
_READING_ROLES = ("owner", "organizer", "fileOrganizer", "writer", "commenter", "reader")
_ANY_DRIVE = {"supportsAllDrives": "true"}
_LISTING = _ANY_DRIVE | {"includeItemsFromAllDrives": "true", "pageSize": "1000"}


class GoogleDriveSource(DriveSource):
    fix = (
        "Check the id, and share it with the service account or its `subject`. If a viewer may not "
        "see who has access, make it a contributor."
    )

    def __init__(self, settings: GoogleDriveSettings) -> None:
        url = f"{settings.drive_url}/drive/v3"
        api = GoogleApi(
            "Google Drive", url, settings, "drive.readonly", timeout=60, longest_wait=60
        )
        roots = dict.fromkeys((*settings.drives, *settings.folders))
        super().__init__(settings, api, [_Tree(api, settings, root) for root in roots])


class _Tree:
    """A shared drive, whose id is that of its top folder, or any other folder."""

    def __init__(self, api: GoogleApi, settings: GoogleDriveSettings, root: str) -> None:
        self.label = self.key = root
        self.terms = repr((settings.subject, settings.everyone, settings.groups))
        self.limit = EVERYONE
        self._api, self._root = api, root
        self._everyone = frozenset(rule_of(settings.everyone))
        self._renamed = {address.casefold(): name for address, name in settings.groups.items()}
        self._within: dict[str, str] = {}  # its shared drive, if we are a member

    def open(self, memory: DriveMemory) -> DriveItem:
        found = self._api.get(f"/files/{segment(self._root)}", _ANY_DRIVE | {"fields": _FIELDS})
        if not (root := _item(found)) or not root.folder:
            raise InputError("It is not a folder, or it is in the bin.")
        root.parent, root.inherits = "", False
        try:
            root.verdict = FileVerdict(audience=self.audience(root), at=time.time())
        except InputError as error:
            root.verdict = FileVerdict(problem=str(error), at=time.time())
        self._within, self.limit = {}, EVERYONE
        shared, fields = found.get("driveId"), {"fields": "name,restrictions"}
        if shared and (drive := self._api.find(f"/drives/{segment(shared)}", fields)):
            self._within = {"driveId": shared}
            root.name = drive["name"] if shared == root.id else root.name
            # This overrides a file's sharing with others, and leaves it in the file's list.
            if drive.get("restrictions", {}).get("driveMembersOnly"):
                self.limit = self.audience(DriveItem(id=shared))
        return root

    def latest_cursor(self) -> str:
        found = self._api.get("/changes/startPageToken", _ANY_DRIVE | self._within)
        return str(found["startPageToken"])

    def everything(self) -> DriveChanges:
        cursor = self.latest_cursor()  # first, so that no change during the listing is lost
        if self._within.get("driveId") == self._root:
            return DriveChanges(dict(self._files("trashed = false")), cursor)
        return DriveChanges(dict(self._inside([self._root])), cursor)

    def changes(self, memory: DriveMemory) -> DriveChanges | None:
        fields = f"nextPageToken,newStartPageToken,changes(fileId,removed,file({_FIELDS}))"
        query = _LISTING | self._within | {"pageToken": memory.cursor, "fields": fields}
        try:
            pages = list(self._api.bodies("/changes", query))
        except HttpError as error:
            if error.status in (400, 404, 410):
                return None
            raise
        items = {
            change["fileId"]: None if change.get("removed") else _item(change["file"])
            for page in pages
            for change in page.get("changes", ())
            if "fileId" in change  # the others are about a shared drive itself
        }
        # A folder that is moved in, or back from the bin, is reported without what it holds.
        arrived = [
            item.id
            for item in items.values()
            if item and item.folder and item.id not in memory.items and item.parent in memory.items
        ]
        return DriveChanges(items | self._inside(arrived), pages[-1]["newStartPageToken"])

    def audience(self, item: DriveItem) -> Audience:
        query = _ANY_DRIVE | {
            "pageSize": "100",
            "fields": f"nextPageToken,permissions({_GRANT_FIELDS})",
        }
        readers: set[str] = set()
        for grant in self._api.items(
            f"/files/{segment(item.id)}/permissions", "permissions", query
        ):
            if grant["role"] not in _READING_ROLES or any(
                grant.get(catch) for catch in ("view", "deleted", "expirationTime")
            ):
                continue
            if grant["type"] in ("user", "group"):
                readers.add(grant.get("emailAddress", "").casefold())
            # Sharing by link reaches only those who were given the link, and search would undo it.
            elif grant.get("allowFileDiscovery") and (
                grant["type"] == "anyone" or grant.get("domain", "").casefold() in self._everyone
            ):
                return EVERYONE
        if readers & self._everyone:
            return EVERYONE
        if not (rule := rule_of(self._renamed.get(name, name) for name in readers if name)):
            raise InputError("Drive names nobody who may read it")
        return (rule,)

    def read(self, item: DriveItem, path: str) -> Document:
        address, query = f"/files/{segment(item.id)}", _ANY_DRIVE | {"alt": "media"}
        if item.handle:
            address, query = f"{address}/export", {"mimeType": _OFFICE + item.handle}
        try:
            return convert(path, self._api.download(address, query, max_bytes=size_limit(path)))
        except HttpError as error:
            if "exportSizeLimitExceeded" in str(error.body):
                raise InputError(f"{path}: Google exports no file over 10 MB.") from error
            raise

    def _inside(self, folders: Iterable[str]) -> dict[str, DriveItem]:
        found: dict[str, DriveItem] = {}
        waiting = list(folders)
        while waiting:
            children = self._files(f"'{waiting.pop()}' in parents and trashed = false")
            waiting += [key for key, item in children.items() if item.folder and key not in found]
            found |= children
        return found

    def _files(self, where: str) -> dict[str, DriveItem]:
        query = _LISTING | {
            "q": where,
            "fields": f"nextPageToken,incompleteSearch,files({_FIELDS})",
        }
        if self._within:
            query |= self._within | {"corpora": "drive"}
        pages = list(self._api.bodies("/files", query))
        if any(page.get("incompleteSearch") for page in pages):
            raise UnavailableError("Google Drive could not list every file.")
        items = (_item(file) for page in pages for file in page.get("files", ()))
        return {item.id: item for item in items if item}


def _item(file: Any) -> DriveItem | None:
    """None for what is in the bin, and for a shortcut, a form or anything else with no text."""
    native, kind = file["mimeType"].startswith(_GOOGLES), file["mimeType"].removeprefix(_GOOGLES)
    if file.get("trashed") or (native and kind not in ("folder", *_EXPORTS)):
        return None
    suffix, export = _EXPORTS.get(kind, ("", ""))
    return DriveItem(
        id=file["id"],
        parent=next(iter(file.get("parents", ())), ""),
        name=file["name"].removesuffix(suffix) + suffix,
        folder=kind == "folder",
        stamp=f"{file.get('modifiedTime')} {file.get('md5Checksum')}",
        url=file.get("webViewLink", ""),
        size=0 if native else int(file.get("size", 0)),
        handle=export,
        # Only a shared drive says whether a file has permissions of its own.
        inherits=file.get("hasAugmentedPermissions") is False
        and not file.get("inheritedPermissionsDisabled"),
    )
