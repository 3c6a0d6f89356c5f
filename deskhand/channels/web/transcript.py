"""One person's web conversation, as a numbered log that is only ever added to.

An entry takes the next number by conditional write, so number n+1 never exists before n. That is
why a reader who asks for "everything after n" can neither miss an entry nor get one twice.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from deskhand.domain.inbound import Address
from deskhand.domain.replies import Reply
from deskhand.store.table import DAY, Key, Record, Table, in_seconds

NAME = "web"
_REPEATS_NOTICED_WITHIN = 50  # entries


class TranscriptEntry(Record):
    kind: Literal["said", "post", "settled"]
    id: str
    at: float
    reply: Reply  # of "said", the masked message; of "settled", the outcome
    settles: str = ""  # the id of the post whose buttons the outcome replaces
    files: tuple[str, ...] = ()  # the names of those that came with a message


class _End(Record):
    """Where to start looking for a free number. It may lag behind the log."""

    number: int
    recent: list[str] = []


def address_of(email: str) -> Address:
    return Address(NAME, email)


@dataclass(frozen=True)
class Transcript:
    table: Table
    email: str

    def add(self, entry: TranscriptEntry, days: int) -> None:
        """Adding the same id again changes nothing."""
        kept = {"owner": self.email, "expires": in_seconds(days * DAY)}
        end_key = Key(self._partition, "end")
        # A log that expired or was erased starts again above any cursor that a page still holds.
        end = self.table.get(_End, end_key) or self.table.first(
            end_key, _End(number=time.time_ns() // 1_000_000).model_copy(update=kept)
        )
        number, passed = end.number, list(end.recent)
        while entry.id not in passed:
            number += 1
            key = Key(self._partition, _sort(number))
            passed.append(self.table.first(key, entry.model_copy(update=kept)).id)

        def advance(end: _End) -> None:
            if number > end.number:
                end.number, end.recent = number, passed[-_REPEATS_NOTICED_WITHIN:]
                end.expires = in_seconds(days * DAY)

        self.table.change(_End, end_key, advance)

    def after(self, cursor: int) -> Iterator[tuple[int, TranscriptEntry]]:
        for key, entry in self.table.between(
            TranscriptEntry, self._partition, _sort(cursor + 1), ":"
        ):
            yield int(key.sort), entry

    @property
    def _partition(self) -> str:
        return f"web#{address_of(self.email).key}"


def _sort(number: int) -> str:
    return f"{number:016}"
