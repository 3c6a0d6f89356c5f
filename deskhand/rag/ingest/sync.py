"""Brings an index up to date with the sources, reading only what changed."""

import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from filelock import FileLock

from deskhand.config.search import SearchSettings
from deskhand.config.sources import source_name_in
from deskhand.domain.base import Frozen
from deskhand.domain.errors import DeskhandError, InputError, RefusedError, UnavailableError
from deskhand.domain.knowledge import EVERYONE, NOBODY, Audience, Document, Listing, Page
from deskhand.ports.knowledge import DocumentSource
from deskhand.rag.index.index import (
    RECIPE,
    Index,
    IndexDraft,
    IndexedPassage,
    Manifest,
    ManifestEntry,
    Prepared,
    Status,
)
from deskhand.rag.index.library import index_name, open_index
from deskhand.rag.index.models import cores
from deskhand.rag.ingest.narrowing import narrow, readers_named
from deskhand.runtime.paths import cache_dir

type OnProgress = Callable[[int, int], None]  # documents done, and documents to do
type _Listed = dict[str, tuple[DocumentSource, Listing]]
type _Entries = dict[str, ManifestEntry]

_READ_AHEAD = 8  # documents that wait for the encoder


class Skipped(Frozen):
    path: str
    reason: str


class ChangedPassage(Frozen):
    passage: str  # its id
    path: str
    title: str
    old_version: str
    old_text: str
    old_audience: Audience
    new_text: str  # empty if it was removed


class SyncReport(Frozen):
    """Counts are of pages. They and `changed` are given by the run that publishes."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: tuple[Skipped, ...] = ()
    partly_read: tuple[Skipped, ...] = ()  # indexed without the part that the reason names
    doubts: tuple[str, ...] = ()  # about audience rules
    changed: tuple[ChangedPassage, ...] = ()
    gone: tuple[str, ...] = ()  # ids of passages, also of those whose heading was only renamed
    complete: bool = True  # false if the deadline came first; the next sync goes on from there


def sync(
    settings: SearchSettings,
    collection: str,
    sources: Sequence[DocumentSource],
    *,
    rebuild: bool = False,
    progress: OnProgress | None = None,
    deadline: float | None = None,
    named: Collection[str] = (),
) -> SyncReport:
    """No document is begun after `deadline`, in epoch seconds. Leave a minute to save the work.

    `named` are the sources whose paths start with their names.
    """
    index = open_index(settings, collection)
    with _alone(collection):
        listed, failures = _list(sources)
        if failures:
            down = {name if name in named else None for name in failures}
            _narrow(index, listed, lambda path: source_name_in(path, named) not in down, deadline)
            raise next(iter(failures.values()))
        report = _update(index, listed, rebuild, progress, deadline)
    doubts = {listing.doubt for _, listing in listed.values()} - {""}
    return report.model_copy(update={"doubts": tuple(sorted(doubts))})


def _update(
    index: Index,
    listed: _Listed,
    rebuild: bool,
    progress: OnProgress | None,
    deadline: float | None,
) -> SyncReport:
    live = _published(index, rebuild)
    before = live.entries if live else {}
    afresh = rebuild or live is None or live.recipe != RECIPE
    if resumed := _resume(index, rebuild):
        draft, start = resumed
    elif live and not afresh:
        if not _outdated(before, listed):
            index.confirm(_status(before))
            return _report(before, before)
        draft = index.begin(empty=False)
        start = draft.manifest()  # not `live`: another machine may have just published
    else:
        draft, start = (
            index.begin(empty=True),
            Manifest(recipe=RECIPE, entries={}, rebuilding=True),
        )
    with closing(draft):
        work = _Work(index, draft, listed, before, dict(start.entries))
        if not work.run(progress, deadline):
            draft.park(start.model_copy(update={"entries": work.entries}))
            return SyncReport(skipped=_skipped(work.entries), complete=False)
        return _publish(index, draft, before, work.entries, start.rebuilding)


@contextmanager
def _alone(collection: str) -> Iterator[None]:
    """Syncs on one machine take turns. Between machines, the second to publish fails."""
    lock = FileLock(cache_dir() / "locks" / index_name(collection))
    try:
        lock.acquire()
    except OSError as error:
        raise InputError(f"The cache folder cannot be written to: {error}") from error
    try:
        yield
    finally:
        lock.release()


def _list(sources: Sequence[DocumentSource]) -> tuple[_Listed, dict[str, DeskhandError]]:
    """Also why each source that could not be listed failed, by its name."""
    listed: _Listed = {}
    failures = {}
    for source in sources:
        try:
            listings = source.listings()
        except DeskhandError as error:
            failures[source.name] = error
            continue
        for listing in listings:
            if listing.path in listed:
                other = listed[listing.path][0].name
                raise InputError(f"{listing.path} is in two sources: {other} and {source.name}.")
            listed[listing.path] = source, listing
    return listed, failures


def _narrow(
    index: Index, listed: _Listed, would_be_listed: Callable[[str], bool], deadline: float | None
) -> None:
    def audience_now(path: str) -> Audience:
        if path not in listed:
            return NOBODY
        source, listing = listed[path]
        try:
            return source.read(listing).audience
        except DeskhandError:
            return NOBODY

    live = index.manifest()
    if not live or live.recipe != RECIPE:  # its vectors cannot be mixed with ours
        return
    published = {path: entry for path, entry in live.entries.items() if entry.passages}
    outdated = [path for path in _outdated(published, listed) if path in published]
    gone = [path for path in outdated if path not in listed and would_be_listed(path)]
    narrow(index, [*gone, *filter(listed.__contains__, outdated)], audience_now, deadline)


def _published(index: Index, rebuild: bool) -> Manifest | None:
    try:
        return index.manifest()
    except UnavailableError:
        if rebuild:  # which is the way out of a damaged index
            return None
        raise


def _resume(index: Index, rebuild: bool) -> tuple[IndexDraft, Manifest] | None:
    if not (draft := index.resume()):
        return None
    manifest = draft.manifest()
    if manifest.recipe == RECIPE and (manifest.rebuilding or not rebuild):
        return draft, manifest
    draft.close()
    return None


def _outdated(entries: _Entries, listed: _Listed) -> list[str]:
    """The paths that are new, changed or gone."""
    indexed = {(path, entry.version) for path, entry in entries.items()}
    current = {(path, listing.version) for path, (_, listing) in listed.items()}
    return sorted({path for path, _ in indexed ^ current})


class _Work:
    def __init__(
        self, index: Index, draft: IndexDraft, listed: _Listed, before: _Entries, entries: _Entries
    ) -> None:
        self._index, self._draft, self._listed, self._before = index, draft, listed, before
        self.entries = entries  # what the draft holds

    def run(self, progress: OnProgress | None, deadline: float | None) -> bool:
        """False if the deadline came first."""
        from deskhand.rag.index.passages import prepare

        outdated = _outdated(self.entries, self._listed)
        # Retries come last and hold nothing up, or a source that is down would block every run.
        retries = {path for path, entry in self.entries.items() if not entry.version}
        retries &= self._listed.keys()
        self._remove([path for path in outdated if path not in retries])
        due = [path for path in outdated if path in self._listed and path not in retries]
        to_read = [*due, *sorted(retries)]
        # Reading stays on this thread, because converters need not be thread-safe.
        waiting: deque[tuple[str, Future[Prepared]]] = deque()
        done = 0
        for path in to_read:
            if done and deadline is not None and time.time() >= deadline:
                break
            self._remove([path])
            self.entries[path], document = self._read(path)
            if document:
                waiting.append((path, cores().submit(prepare, document)))
            if len(waiting) > _READ_AHEAD:
                self._add(*waiting.popleft())
            done += 1
            if progress:
                progress(done, len(to_read))
        while waiting:
            self._add(*waiting.popleft())
        return done >= len(due)

    def _remove(self, paths: list[str]) -> None:
        held = [
            path for path in paths if self.entries.pop(path, ManifestEntry(version="")).passages
        ]
        if held:
            self._draft.remove(held)

    def _read(self, path: str) -> tuple[ManifestEntry, Document | None]:
        source, listing = self._listed[path]
        try:
            document = source.read(listing)
        except InputError as error:
            return ManifestEntry(version=listing.version, problem=str(error)), None
        except (UnavailableError, RefusedError) as error:
            old = self._before.get(path)
            still_right = old and old.passages and old.version == listing.version
            if still_right and isinstance(error, UnavailableError):
                raise  # an outage during a rebuild must not cost good pages
            # Its audience may have narrowed.
            return ManifestEntry(version="", problem=str(error)), self._closed(path)
        if listing.doubt and self._widens(document):
            problem = "it is closed until its source's audience rules are put right"
            return ManifestEntry(version=listing.version, problem=problem), self._closed(path)
        readers = readers_named(document.audience)
        return ManifestEntry(version=listing.version, gaps=document.gaps, readers=readers), document

    def _published_page(self, path: str) -> Page | None:
        old = self._before.get(path)
        return self._index.stored_page(path) if old and old.passages else None

    def _closed(self, path: str) -> Document | None:
        """Its old text is kept from everyone, to compare later."""
        page = self._published_page(path)
        return Document(**page.model_dump() | {"audience": NOBODY}) if page else None

    def _widens(self, document: Document) -> bool:
        """Whether it is new and open to all, or has lost a rule that it had."""
        if old := self._published_page(document.path):
            return not set(old.audience) <= set(document.audience)
        return document.audience == EVERYONE

    def _add(self, path: str, preparing: Future[Prepared]) -> None:
        outcome: dict[str, object]
        try:
            page = preparing.result()
        except InputError as error:
            outcome = {"problem": str(error)}
        else:
            self._draft.add(page)
            outcome = {"passages": len(page.passages)}
        self.entries[path] = self.entries[path].model_copy(update=outcome)


def _publish(
    index: Index, draft: IndexDraft, before: _Entries, after: _Entries, rebuilt: bool
) -> SyncReport:
    edited = [
        path
        for path, entry in before.items()
        if entry.passages and (rebuilt or entry != after.get(path))
    ]
    old = index.passages_of(edited) if edited else []
    closed = map(index.stored_page, {passage.path for passage in old if passage.restricted})
    audiences = {page.path: page.audience for page in closed if page}
    draft.publish(Manifest(recipe=RECIPE, entries=after), _status(after))
    new = index.passages_of(edited) if edited else []
    changed = _changes(old, new, audiences)
    gone = tuple(sorted({passage.id for passage in old} - {passage.id for passage in new}))
    return _report(before, after, rebuilt).model_copy(update={"changed": changed, "gone": gone})


def _changes(
    old: list[IndexedPassage], new: list[IndexedPassage], audiences: dict[str, Audience]
) -> tuple[ChangedPassage, ...]:
    texts = {passage.id: passage.text for passage in new}
    kept = {(passage.path, passage.version) for passage in new}  # also under a renamed heading

    def differs(passage: IndexedPassage) -> bool:
        if passage.id in texts:
            return texts[passage.id] != passage.text
        return (passage.path, passage.version) not in kept

    return tuple(
        ChangedPassage(
            passage=passage.id,
            path=passage.path,
            title=passage.title,
            old_version=passage.version,
            old_text=passage.text,
            old_audience=audiences.get(passage.path, NOBODY) if passage.restricted else EVERYONE,
            new_text=texts.get(passage.id, ""),
        )
        for passage in sorted(old, key=lambda passage: (passage.path, passage.position))
        if differs(passage)
    )


def _report(before: _Entries, after: _Entries, rebuilt: bool = False) -> SyncReport:
    old, new = _pages(before), _pages(after)
    unchanged = 0 if rebuilt else sum(before[path] == after[path] for path in old & new)
    return SyncReport(
        added=len(new - old),
        updated=len(old & new) - unchanged,
        removed=len(old - new),
        unchanged=unchanged,
        skipped=_skipped(after),
        partly_read=tuple(
            Skipped(path=path, reason=gap) for path in sorted(new) for gap in after[path].gaps
        ),
    )


def _pages(entries: _Entries) -> set[str]:
    return {path for path, entry in entries.items() if not entry.problem}


def _skipped(entries: _Entries) -> tuple[Skipped, ...]:
    return tuple(
        Skipped(path=path, reason=entry.problem)
        for path, entry in sorted(entries.items())
        if entry.problem
    )


def _status(entries: _Entries) -> Status:
    pages = _pages(entries)
    passages = sum(entries[path].passages for path in pages)
    return Status(synced_at=datetime.now(UTC), pages=len(pages), passages=passages)
