"""Brings the memory of a drive up to date: its change feed first, then who may read what."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from deskhand.connectors.http import HttpError
from deskhand.domain.errors import InputError, UnavailableError
from deskhand.domain.knowledge import Audience, Document, is_within
from deskhand.rag.ingest.sources.drive_memory import DriveItem, DriveMemory, FileVerdict

# No feed reports every change of permissions. The hours between these are for reading them again.
DUE_AFTER, TRUSTED_FOR = 20 * 3600, 24 * 3600


class DriveChanges(NamedTuple):
    items: dict[str, DriveItem | None]  # by id; None is gone
    cursor: str


class Drive(Protocol):
    """A library, a shared drive or a folder."""

    label: str
    key: str  # tells it from every other
    terms: str  # the settings that decide its audiences
    limit: Audience  # narrows every file's; known once it is open

    def open(self, memory: DriveMemory) -> DriveItem:
        """Its root, with a fresh verdict. `InputError` or `HttpError` closes the whole of it."""

    def latest_cursor(self) -> str: ...

    def everything(self) -> DriveChanges: ...

    def changes(self, memory: DriveMemory) -> DriveChanges | None:
        """None if the cursor has lapsed."""

    def audience(self, item: DriveItem) -> Audience:
        """Asks the vendor. `InputError` says why it is withheld."""

    def read(self, item: DriveItem, path: str) -> Document: ...


def follow(drive: Drive, memory: DriveMemory, wanted: Callable[[str], bool], until: float) -> None:
    """Permissions that are not read by `until`, in epoch seconds, wait for the next sync."""
    root = drive.open(memory)
    if root.id != memory.root:
        memory.root, memory.cursor, memory.items = root.id, "", {}
    changes = drive.changes(memory) if memory.cursor else None
    if changes:
        _apply(memory, changes, reported=True)
    if not changes or time.time() - memory.listed_at > DUE_AFTER:
        whole = drive.everything()
        memory.items = {k: v for k, v in memory.items.items() if k in whole.items or k == root.id}
        _apply(memory, whole, reported=False)
        memory.listed_at = time.time()
    assert root.verdict
    _settle(memory, memory.items.setdefault(root.id, root), root.verdict)
    tree = list(memory.below(root.id))
    memory.items = {root.id: memory.items[root.id]} | {item.id: item for item, _ in tree}
    memory.reached_at = time.time()
    # Folders go first, since a change to one is not reported for what it holds.
    folders = [item for item, _ in tree if item.folder]
    files = [item for item, path in tree if not item.folder and wanted(path)]
    try:
        for items in (folders, files):
            for item in _due(items):
                if time.time() >= until:
                    return
                _settle(memory, item, _verdict(drive, item))
    except UnavailableError:
        return  # what was not read stays closed, or closes when its day is over


def _apply(memory: DriveMemory, changes: DriveChanges, *, reported: bool) -> None:
    memory.cursor = changes.cursor
    for key, item in changes.items.items():
        if key == memory.root:
            continue
        old = memory.items.pop(key, None)
        if not item:
            continue
        memory.items[key] = item
        moved = bool(old and (old.parent, old.inherits) != (item.parent, item.inherits))
        if old and not (old.inherits or item.inherits):
            item.verdict = old.verdict
        elif old and not item.inherits:
            item.verdict = FileVerdict()
        if item.verdict and old and (reported or moved or old.stamp != item.stamp):
            item.verdict.at = 0
        if moved and item.folder:
            _age_below(memory, item, 0)


def _due(items: Iterable[DriveItem]) -> list[DriveItem]:
    def read_at(item: DriveItem) -> float:
        return item.verdict.at if item.verdict else 1  # what was open before comes back first

    last = time.time() - DUE_AFTER
    return sorted((i for i in items if not i.inherits and read_at(i) <= last), key=read_at)


def _verdict(drive: Drive, item: DriveItem) -> FileVerdict:
    try:
        return FileVerdict(audience=drive.audience(item), at=time.time())
    except InputError as error:
        return FileVerdict(problem=str(error), at=time.time())
    except HttpError as error:
        if error.status == 401:
            raise
        return FileVerdict(problem=f"who may read it is unknown ({error})", at=time.time())


def _settle(memory: DriveMemory, item: DriveItem, verdict: FileVerdict) -> None:
    old, item.verdict = item.verdict, verdict
    if item.folder and old and old.audience != verdict.audience:
        widened = is_within(old.audience, verdict.audience)
        _age_below(memory, item, time.time() - DUE_AFTER if widened else 0)


def _age_below(memory: DriveMemory, folder: DriveItem, at: float) -> None:
    for item, _ in memory.below(folder.id):
        if item.verdict:
            item.verdict.at = min(item.verdict.at, at)
