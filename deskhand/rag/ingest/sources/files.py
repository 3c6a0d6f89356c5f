"""What a folder and a bucket share: which files count, who may read them, and their images."""

import posixpath
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from urllib.parse import quote, unquote, urljoin

from deskhand.config.sources import FileRules
from deskhand.domain.base import Check
from deskhand.domain.errors import DeskhandError, InputError, RefusedError
from deskhand.domain.inbound import digest
from deskhand.domain.knowledge import EVERYONE, Audience, Document, Listing
from deskhand.rag.ingest.documents.convert import (
    DOCUMENT_SUFFIXES,
    INDEX_STEMS,
    convert,
    naming,
    size_limit,
    suffix_of,
)
from deskhand.rag.ingest.documents.converted import (
    MAX_IMAGE_BYTES,
    MAX_MARKUP_BYTES,
    Images,
    audience_of,
)

CONVERSION = 5  # raised when the converters change their output, so that pages are read again
_ASSET_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".gif", ".webp", ".css"})
_WEB_SUFFIXES = frozenset({".md", ".markdown", ".html", ".htm"})
# Hidden and lock files, site templates, and instructions for coding agents.
NEVER_READ = (
    *(".*", "~$*", "__macosx", "node_modules", "_includes", "_layouts", "_drafts"),
    *("agents.md", "claude.md", "gemini.md", "skill.md", "llms.txt", "llms-full.txt"),
    *("robots.txt", "sitemap.xml"),
)


def version_of(*parts: object) -> str:
    return digest(repr((CONVERSION, parts)))


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the file or a folder above it. One with no slash may be anywhere."""
    names = _folded(path).split("/")
    paths = ["/" + "/".join(names[: depth + 1]) for depth in range(len(names))]
    # Brackets are as likely to be part of a name as a set of characters, so both are tried.
    for pattern in (form for each in patterns for form in {each, each.replace("[", "[[]")}):
        glob = _folded(pattern).replace("\\", "/").rstrip("/")
        if "/" not in glob:
            found = glob in ("", ".") or any(fnmatchcase(name, glob) for name in names)
        else:
            glob = "/" + glob.removeprefix("./").lstrip("/").replace("**/", "*")
            found = any(fnmatchcase(each, glob) for each in paths)
        if found:
            return True
    return False


def audience_under(rules: FileRules, path: str) -> Audience:
    listed = rules.audiences.items()
    matched = (audience_of(readers) for pattern, readers in listed if matches(path, [pattern]))
    return sum(matched, EVERYONE)


def _folded(name: str) -> str:
    """macOS and its archives store "ä" as two characters, and people type it as one."""
    return unicodedata.normalize("NFC", name.casefold())


class FileSource(ABC):
    def __init__(self, rules: FileRules, name: str) -> None:
        self.name = rules.name or name
        self._rules = rules
        self._start = f"{rules.name}/" if rules.name else ""
        self._assets: frozenset[str] | None = None

    @abstractmethod
    def _stamps(self) -> dict[str, str]:
        """Each file's path, with something that changes when its content does."""

    @abstractmethod
    def _content(self, path: str, limit: int) -> bytes:
        """`InputError` if the file is larger than the limit."""

    def files(self) -> dict[str, str]:
        """The documents, images and style sheets that the rules let in, each with its stamp."""
        return {
            path: stamp
            for path, stamp in sorted(self._stamps().items())
            if (suffix_of(path) in _ASSET_SUFFIXES and not self._excluded(path))
            or (suffix_of(path) in DOCUMENT_SUFFIXES and self._included(path))
        }

    def listings(self) -> list[Listing]:
        files = self.files()
        assets = {path: files[path] for path in files if suffix_of(path) in _ASSET_SUFFIXES}
        self._assets = frozenset(assets)
        doubt = " ".join(
            f"The audience rule `{pattern}` matches nothing in {self.name}. Until it is corrected "
            "or removed, no new page there is opened to all."
            for pattern in self._idle_rules(files)
        )
        rules = version_of(
            self._rules.base_url, self._rules.links, self._rules.audiences, bool(doubt)
        )
        # Which page shows which asset is unknown until it is read.
        linked = version_of(assets)
        return [
            Listing(
                path=self._start + path,
                version=version_of(stamp, rules, suffix_of(path) in _WEB_SUFFIXES and linked),
                doubt=doubt,
            )
            for path, stamp in files.items()
            if path not in assets
        ]

    def read(self, listing: Listing) -> Document:
        path = listing.path.removeprefix(self._start)
        with naming(listing.path):
            if not self._included(path):
                raise InputError("the source's rules leave it out")
            content = self._content(path, size_limit(path))
        document = convert(listing.path, content, partial(self._stylesheet, path))
        audience = tuple(dict.fromkeys(self._audience(path) + document.audience))
        return document.model_copy(
            update={
                "url": self._address(path, document.url),
                "audience": audience,
                "images": dict(self._images_of(path, document, audience)),
            }
        )

    def checks(self) -> list[Check]:
        name = f"Documents in {self.name}"
        try:
            paths = [listing.path.removeprefix(self._start) for listing in self.listings()]
        except DeskhandError as error:
            fix = "Correct the source's location, or let deskhand read it."
            return [Check(name=name, result="failed", detail=str(error), fix=fix)]
        if not paths:
            fix = "Add documents, or correct the source's location, `include` and `exclude`."
            return [Check(name=name, result="warning", detail="There are none.", fix=fix)]
        return [Check(name=name, result="ok", detail=f"{len(paths)} found.")] + [
            Check(
                name=f"Audience rule {pattern} in {self.name}",
                result="warning",
                detail="It matches nothing, so no new page of this source is opened to all.",
                fix="Correct the pattern under `audiences`, or remove it.",
            )
            for pattern in self._idle_rules([*paths, *(self._assets or ())])
        ]

    def _idle_rules(self, paths: Collection[str]) -> list[str]:
        """The patterns that are meant to close something, and do not."""
        return [
            pattern
            for pattern, readers in self._rules.audiences.items()
            if audience_of(readers) != EVERYONE
            and not any(matches(path, [pattern]) for path in paths)
        ]

    def _excluded(self, path: str) -> bool:
        return matches(path, NEVER_READ + self._rules.exclude)

    def _included(self, path: str) -> bool:
        return matches(path, self._rules.include) and not self._excluded(path)

    def _audience(self, path: str) -> Audience:
        return audience_under(self._rules, path)

    def _address(self, path: str, stated: str) -> str:
        if stated.startswith(("https://", "http://")):
            return stated
        if not self._rules.base_url:
            return ""
        if self._rules.links == "page" and stated:
            path = stated.lstrip("/")
        elif self._rules.links == "page" and suffix_of(path) in (".md", ".markdown"):
            folder, stem = posixpath.split(posixpath.splitext(path)[0])
            is_index = stem.lower() in INDEX_STEMS
            path = posixpath.join(folder, "" if is_index else f"{stem}/")
        return urljoin(self._rules.base_url.rstrip("/") + "/", quote(path))

    def _images_of(self, path: str, document: Document, audience: Audience) -> Images:
        images = Images(document.images)
        if suffix_of(path) not in _WEB_SUFFIXES or "![" not in document.markdown:
            return images
        from deskhand.rag.ingest.documents.references import image_names

        for name in image_names(document.markdown):
            file = self._asset_file(path, name)
            # An open page must not show a picture from a closed folder.
            if file and set(self._audience(file)) <= set(audience):
                with suppress(InputError, RefusedError):  # the text is still worth having
                    images.keep(name, self._content(file, MAX_IMAGE_BYTES))
        return images

    def _stylesheet(self, page: str, address: str) -> bytes | None:
        if file := self._asset_file(page, address):
            with suppress(InputError):
                return self._content(file, MAX_MARKUP_BYTES)
        return None

    def _asset_file(self, page: str, name: str) -> str | None:
        """Only listed files are candidates, so nothing remote or outside the root is read."""
        if self._assets is None:
            self.listings()
        target = unquote(name.split("#")[0].split("?")[0])
        beside = posixpath.join(posixpath.dirname(page), target)
        for candidate in (beside, target.lstrip("/"), f"static/{target}"):
            if (file := posixpath.normpath(candidate)) in (self._assets or ()):
                return file
        return None
