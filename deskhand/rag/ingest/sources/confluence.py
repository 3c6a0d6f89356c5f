"""Allow-listed Confluence Cloud spaces and pages, with the files that they show."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from urllib.parse import quote

from bs4 import Tag

from deskhand.config.sources import ConfluenceSettings
from deskhand.connectors.http import HttpError
from deskhand.domain.base import Check
from deskhand.domain.errors import DeskhandError, InputError, RefusedError
from deskhand.domain.knowledge import NOBODY, Audience, Document, Listing, is_within
from deskhand.rag.ingest.documents import storage_format
from deskhand.rag.ingest.documents.convert import (
    DOCUMENT_SUFFIXES,
    convert,
    finish,
    naming,
    size_limit,
    suffix_of,
)
from deskhand.rag.ingest.documents.converted import (
    MARKED_BLOCK,
    MAX_IMAGE_BYTES,
    MAX_MARKUP_BYTES,
    LeftOutError,
    refuse_over,
)
from deskhand.rag.ingest.documents.storage_format import Inclusion
from deskhand.rag.ingest.sources.confluence_access import ConfluenceAccess
from deskhand.rag.ingest.sources.confluence_api import ConfluenceApi, ConfluenceAttachment, WikiPage
from deskhand.rag.ingest.sources.files import version_of
from deskhand.runtime import events

_AT_ONCE = 6
_MAX_INCLUSIONS = 100  # for one page
_MISSING = "Confluence has no such {}, or does not show it to our account"


@dataclass(frozen=True)
class _Shown:
    """A page as its audience sees it. Text and audience are from one moment, so they agree."""

    title: str
    url: str
    storage: str
    audience: Audience
    files: tuple[ConfluenceAttachment, ...]


@dataclass(frozen=True)
class _AttachedFile:
    attachment: ConfluenceAttachment
    audience: Audience


type _Entry = _Shown | _AttachedFile | InputError


class ConfluenceSource:
    def __init__(self, settings: ConfluenceSettings) -> None:
        self.name = settings.name
        self._settings = settings
        self._api = ConfluenceApi(settings)
        self._name_of = cache(self._api.name_of)
        self._entries: dict[str, _Entry] | None = None

    def listings(self) -> list[Listing]:
        # A page's own version does not change with its restrictions, files or included text.
        return [
            Listing(path=path, version=version_of(entry)) for path, entry in self._survey().items()
        ]

    def read(self, listing: Listing) -> Document:
        entries = self._survey() if self._entries is None else self._entries
        entry = entries.get(listing.path, InputError(_MISSING.format("page")))
        with naming(listing.path):
            if isinstance(entry, InputError):
                raise entry
            if isinstance(entry, _Shown):
                return self._page(listing.path, entry)
            limit = size_limit(listing.path)
            refuse_over(limit, entry.attachment.size)
        document = convert(listing.path, self._api.download(entry.attachment, limit))
        audience = entry.audience + document.audience
        return document.model_copy(update={"url": entry.attachment.url, "audience": audience})

    def checks(self) -> list[Check]:
        try:
            self._api.confirm_sign_in()
            return list(self._checks())
        except DeskhandError as error:
            fix = "Check the source's `url`, `email` and `token`, and what that account may view."
            return [Check(name=f"Source {self.name}", result="failed", detail=str(error), fix=fix)]

    def _checks(self) -> Iterator[Check]:
        access = ConfluenceAccess(self._api, self._settings)
        pages = {page.id: page for page in self._api.pages_by_id(self._settings.pages)}
        spaces = {f"space {key}": self._api.space_id(key) for key in self._settings.spaces}
        for page_id in self._settings.pages:
            spaces[f"page {page_id}"] = pages[page_id].space_id if page_id in pages else None
        for what, space_id in spaces.items():
            check = partial(Check, name=f"Confluence {what}")
            if space_id is None:
                fix = f"Correct it, or let {self._settings.email} view it."
                yield check(result="failed", detail=f"{_MISSING.format(what)}.", fix=fix)
            elif audience := access.space_audience(space_id):
                yield check(
                    result="ok" if self._settings.everyone and audience[0] else "warning",
                    detail=f"Its space is open only to: {', '.join(audience[0]) or 'nobody'}.",
                    fix="If one of these means all employees, name it in the source's `everyone`.",
                )
            else:
                yield check(result="ok", detail="Its space is open to all employees.")

    def _survey(self) -> dict[str, _Entry]:
        self._api.confirm_sign_in()
        found: dict[str, _Entry] = {}
        pages = {page.id: page for page in self._api.pages_by_id(self._settings.pages)}
        for key in self._settings.spaces:
            if space_id := self._api.space_id(key):
                pages |= {page.id: page for page in self._api.pages_in(space_id)}
            else:
                found[key] = InputError(_MISSING.format("space"))
        for page_id in sorted(set(self._settings.pages) - pages.keys()):
            found[page_id] = InputError(_MISSING.format("page"))
        viewer = _Viewer(self._api, ConfluenceAccess(self._api, self._settings, pages.values()))
        listed = list(pages.values())
        # The first page goes alone, so that the others find its space's permissions known.
        for batch in (listed[:1], listed[1:]):
            for entries in events.in_parallel(viewer.entries, batch, _AT_ONCE):
                found |= entries
        self._entries = {f"{self.name}/{path}": entry for path, entry in found.items()}
        return self._entries

    def _page(self, path: str, shown: _Shown) -> Document:
        body = storage_format.read_body(storage_format.parse_storage(shown.storage), self._name_of)
        page = replace(body, title=shown.title, url=shown.url, audience=shown.audience)
        for file in shown.files:
            if file.size <= MAX_IMAGE_BYTES and f"]({quote(file.name)})" in page.markdown:
                with suppress(RefusedError):  # the text is still worth having
                    page.images.keep(quote(file.name), self._api.download(file, MAX_IMAGE_BYTES))
        return finish(path, page)


class _Viewer:
    def __init__(self, api: ConfluenceApi, access: ConfluenceAccess) -> None:
        self._api, self._access = api, access
        self._space_id, self._page_titled = cache(api.space_id), cache(api.page_titled)

    def entries(self, page: WikiPage) -> dict[str, _Entry]:
        try:
            shown = self._shown(page)
        except InputError as problem:
            return {page.id: problem}
        files: dict[str, _Entry] = {
            f"{page.id}/{file.name}": _AttachedFile(file, shown.audience)
            for file in shown.files
            if suffix_of(file.name) in DOCUMENT_SUFFIXES
        }
        return {page.id: shown, **files}

    def _shown(self, page: WikiPage) -> _Shown:
        audience, storage = self._audience(page), _storage(page)
        files: list[ConfluenceAttachment] = []
        if "ri:attachment" in storage or 'include"' in storage:
            body = storage_format.parse_storage(storage)
            if names := storage_format.attached_files(body):
                files = [each for each in self._api.attachments(page.id) if each.name in names]
            self._expand(body, (page,), audience, [])
            storage = str(body)
        return _Shown(page.title, page.url, storage, audience, tuple(files))

    def _audience(self, page: WikiPage) -> Audience:
        try:
            return self._access.audience(page)
        except RefusedError as error:
            if isinstance(error, HttpError) and error.status == 401:
                raise
            raise InputError(
                f"who may read it is unknown, so the page is closed to everyone ({error})"
            ) from error

    def _expand(
        self, body: Tag, trail: tuple[WikiPage, ...], audience: Audience, sizes: list[int]
    ) -> None:
        """Brings in only text that each reader of the outermost page may also read."""

        def include(wanted: Inclusion) -> Tag | None:
            space_id = self._space_id(wanted.space) if wanted.space else trail[-1].space_id
            other = self._page_titled(space_id, wanted.title) if space_id and wanted.title else None
            if not other or any(other.id == page.id for page in trail):
                return None
            its_audience, storage = NOBODY, ""
            with suppress(InputError):
                its_audience, storage = self._audience(other), _storage(other)
            if not is_within(audience, its_audience):
                return None
            sizes.append(len(storage))
            refuse_over(2 * MAX_MARKUP_BYTES, sum(sizes), "the pages that it includes are")
            if len(sizes) > _MAX_INCLUSIONS:
                raise InputError(f"it includes over {_MAX_INCLUSIONS} pages or excerpts")
            whole = storage_format.parse_storage(storage)
            name = wanted.excerpt
            part = whole if name is None else storage_format.excerpt_of(whole, name)
            if part:
                self._expand(part, (*trail, other), audience, sizes)
            return part

        storage_format.expand_inclusions(body, include)


def _storage(page: WikiPage) -> str:
    if page.storage is None:
        raise InputError("Confluence sent it without its text")
    refuse_over(MAX_MARKUP_BYTES, len(page.storage))
    marked = MARKED_BLOCK.match(page.storage, page.storage.find(">") + 1)
    if marked and marked.end() == len(page.storage):
        raise LeftOutError("all of it is marked to stay out of answers")
    return page.storage
