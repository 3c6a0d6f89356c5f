"""What SharePoint and Google Drive share. A file is open only if its readers were read lately."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

from deskhand.config.sources import DriveRules
from deskhand.connectors.checking import FindingError, after_sign_in, check
from deskhand.connectors.http import HttpError, TooLargeError
from deskhand.connectors.oauth import ClientCredentials
from deskhand.domain.base import Check
from deskhand.domain.errors import DeskhandError, InputError, RefusedError, UnavailableError
from deskhand.domain.inbound import digest
from deskhand.domain.knowledge import Audience, Document, Listing
from deskhand.rag.ingest.documents.convert import DOCUMENT_SUFFIXES, naming, size_limit, suffix_of
from deskhand.rag.ingest.documents.converted import refuse_over
from deskhand.rag.ingest.sources.drive_following import TRUSTED_FOR, Drive, follow
from deskhand.rag.ingest.sources.drive_memory import DriveItem, DriveMemory, keep, recall
from deskhand.rag.ingest.sources.files import NEVER_READ, matches, version_of
from deskhand.runtime import events

_SHARE_OF_THE_TIME = 0.4  # for permissions; the rest is for reading and indexing
_NAMED = 5  # withheld files, in doctor


class DriveAccount(Protocol):
    token: ClientCredentials

    def sign_in_check(self) -> Check: ...


@dataclass(frozen=True)
class _Open:
    drive: Drive
    item: DriveItem
    audience: Audience


type _Entry = _Open | DeskhandError


class DriveSource:
    suffixes = DOCUMENT_SUFFIXES
    fix = ""  # doctor's advice, where a drive cannot be read

    def __init__(self, rules: DriveRules, account: DriveAccount, drives: Sequence[Drive]) -> None:
        self.name = rules.name
        self._rules, self._account, self._drives = rules, account, drives
        self._entries: dict[str, _Entry] | None = None
        self._quiet_until = 0.0
        self._wanted = cache(self._lets_in)

    def listings(self) -> list[Listing]:
        return [Listing(path=path, version=_version(each)) for path, each in self._survey().items()]

    def read(self, listing: Listing) -> Document:
        entries = self._survey() if self._entries is None else self._entries
        entry = entries.get(listing.path, InputError("the source has no such file"))
        with naming(listing.path):
            if not isinstance(entry, _Open):
                raise entry
            refuse_over(size_limit(listing.path), entry.item.size)
        if time.time() < self._quiet_until:  # a refused call counts against the limit too
            raise UnavailableError(f"{self.name} is limiting our requests.")
        try:
            document = entry.drive.read(entry.item, listing.path)
        except TooLargeError as error:
            raise InputError(f"{listing.path}: {error}") from error
        except UnavailableError as error:
            self._quiet_until = time.time() + (error.retry_after or 0)
            raise
        audience = tuple(dict.fromkeys(entry.audience + document.audience))
        return document.model_copy(update={"url": entry.item.url, "audience": audience})

    def checks(self) -> list[Check]:
        return after_sign_in(
            self._account.sign_in_check(),
            lambda: [
                check(f"Source {self.name}, {drive.label}", partial(self._probe, drive), self.fix)
                for drive in self._drives
            ],
        )

    def _probe(self, drive: Drive) -> str:
        memory = recall(self._key(drive), drive.terms)
        root = drive.open(memory)
        drive.latest_cursor()
        assert root.verdict
        if root.verdict.problem:
            raise FindingError(f"{root.name}: {root.verdict.problem}.", self.fix)
        rules = [", ".join(rule) for rule in root.verdict.audience + drive.limit]
        detail = f"{root.name} is open to {'; and also one of '.join(rules) or 'all employees'}."
        files = ((item.verdict, path) for item, path in memory.below(root.id) if not item.folder)
        if withheld := sorted(path for verdict, path in files if verdict and verdict.problem):
            raise FindingError(
                f"{detail} Withheld: {len(withheld)}, such as {', '.join(withheld[:_NAMED])}.",
                "`deskhand kb sync` names each, and says why.",
                "warning",
            )
        return detail

    def _survey(self) -> dict[str, _Entry]:
        seconds = events.seconds_left() * _SHARE_OF_THE_TIME / len(self._drives)
        found: dict[str, _Entry] = {}
        for drive in self._drives:
            memory = recall(self._key(drive), drive.terms)
            if problem := self._follow(drive, memory, time.time() + seconds):
                found[self._path(drive.label)] = InputError(f"all of it is withheld: {problem}")
            else:
                keep(self._key(drive), memory)
                found |= self._files(drive, memory)
        self._entries = found
        return found

    def _follow(self, drive: Drive, memory: DriveMemory, until: float) -> str:
        """Why the whole drive is closed, if it is. A passing failure changes nothing for a day."""
        signed_in = False
        try:
            signed_in = bool(self._account.token())
            follow(drive, memory, self._wanted, until)
        except DeskhandError as error:
            shut_out = isinstance(error, HttpError) and error.status in (403, 404)
            settled = signed_in and (shut_out or isinstance(error, InputError))
            if not settled and not 0 < memory.reached_at < time.time() - TRUSTED_FOR:
                raise
            return str(error).rstrip(".")
        return ""

    def _files(self, drive: Drive, memory: DriveMemory) -> Iterator[tuple[str, _Entry]]:
        verdicts = {memory.root: memory.items[memory.root].verdict}
        unread = 0
        for item, place in memory.below(memory.root):
            verdict = verdicts[item.id] = verdicts[item.parent] if item.inherits else item.verdict
            if item.folder or not self._wanted(place):
                continue
            # By id, since a folder's name may be a secret from those who can read a file in it.
            path = self._path(item.id, item.name)
            if not verdict:
                unread += 1
            elif verdict.problem:
                yield path, InputError(f"it is withheld: {verdict.problem}")
            elif time.time() - verdict.at > TRUSTED_FOR:
                yield path, RefusedError("it is closed until its permissions are read again")
            elif item.draft:
                yield path, InputError("it is withheld: its latest version is not published")
            else:
                yield path, _Open(drive, item, verdict.audience + drive.limit)
        if unread:
            waiting = f"{unread:,} files wait for a later sync to read their permissions"
            yield self._path(drive.label), InputError(waiting)

    def _lets_in(self, place: str) -> bool:
        rules = self._rules
        return (
            suffix_of(place) in self.suffixes
            and matches(place, rules.include)
            and not matches(place, NEVER_READ + rules.exclude)
        )

    def _path(self, *parts: str) -> str:
        return "/".join([self.name, *(part.replace("/", "-") for part in parts)])

    def _key(self, drive: Drive) -> str:
        return digest(self.name, drive.key)


def _version(entry: _Entry) -> str:
    if isinstance(entry, _Open):
        return version_of(entry.item.stamp, entry.item.url, entry.audience)
    return version_of(str(entry))
