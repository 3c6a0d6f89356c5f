"""Keeps each matter, with the counts and lists that let a page show a day without reading it.

A confidential matter is kept, and is in no count and no list.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from heapq import nlargest
from itertools import chain
from typing import get_args

from deskhand.config.schema import Config
from deskhand.domain.matters import Matter
from deskhand.runtime import events
from deskhand.store import gaps
from deskhand.store.cases import Case
from deskhand.store.matters import Ending, StoredMatter, matter_key
from deskhand.store.table import DAY, Key, Record, Table, in_seconds, sort_at
from deskhand.store.threads import Turn
from deskhand.store.waits import Wait, wait_key

ENDINGS: tuple[Ending, ...] = get_args(Ending)
type Tally = Counter[tuple[int, str]]  # by the hour of beginning, and the ending

_NO_REQUEST = (None, "smalltalk", "cancel")
_ENDING_OF: dict[str, Ending] = {
    "answered": "answered",
    "solved": "answered",
    "done": "done",
    "handed_off": "handed_off",
    "outage": "handed_off",
    "unanswered": "unanswered",
    "dropped": "dropped",
}
_REMEMBERED = 100  # of a matter's messages, and of its pages
_TALLIES_KEPT = 400 * DAY


class _CaseEnded(Record):
    ending: Ending


@dataclass(frozen=True)
class Ledger:
    table: Table
    config: Config

    def keep(self, matter: Matter, turn: Turn, owner: str, expires: int) -> None:
        beside = {other.id for other in turn.matters} - {matter.id}
        replies = (d.outgoing.reply for d in turn.deliveries if d.outgoing.matter == matter.id)
        cited = [source.path for reply in replies for source in reply.sources]
        blank = StoredMatter(matter=matter, address=turn.address)
        before = blank

        def edit(stored: StoredMatter) -> None:
            nonlocal before
            before = stored.model_copy()
            stored.matter, stored.address = matter, turn.address
            stored.owner, stored.expires = owner, expires
            stored.pages = list(dict.fromkeys([*stored.pages, *cited]))[:_REMEMBERED]
            if len(stored.requests) < _REMEMBERED or turn.request_id in stored.requests:
                others = beside.union(stored.requests.get(turn.request_id, ()))
                stored.requests = {**stored.requests, turn.request_id: sorted(others)}
            began = datetime.fromtimestamp(matter.opened, self.config.company.zone)
            stored.hour = stored.hour or f"{began:%Y-%m-%d %H}"
            stored.ending = self._ending(matter)

        def store() -> None:
            if matter.opened == turn.at:
                self.table.expect_none(*keys_of(matter.id))
            elif matter.case:
                self.table.read_unseen(*keys_of(matter.id))
            kept = self.table.change(StoredMatter, matter_key(matter.id), edit, blank)
            assert kept
            gaps.note(self.table, before, kept, cited)
            self._move(kept, before.ending)

        self.table.together(store)

    def note_end_of(self, case: Case) -> None:
        """A workflow can end without a word to its conversation."""
        before: Ending | None = None

        def edit(stored: StoredMatter) -> None:
            nonlocal before
            before, stored.ending = stored.ending, stored.ending and self._ending(stored.matter)

        def store() -> None:
            self.table.read_unseen(matter_key(matter_id), wait_key(case.wait))
            wait = self.table.get(Wait, wait_key(case.wait)) if case.wait else None
            refused = wait and wait.outcome in ("rejected", "locked")
            ending: Ending = "done" if case.ended == "finished" and not refused else "dropped"
            # In a record of its own, since a quick workflow ends before its matter is first kept.
            self.table.put(_ended_key(matter_id), _CaseEnded(ending=ending, expires=case.expires))
            if kept := self.table.change(StoredMatter, matter_key(matter_id), edit):
                self._move(kept, before)

        if matter_id := case.asker.matter:
            self.table.together(store)

    def tallies(self, first: date, last: date) -> dict[date, Tally]:
        """One small item a day, or a few on a crowded one."""
        days = {
            first + timedelta(n): Counter[tuple[int, str]]() for n in range((last - first).days + 1)
        }
        for day, totals in self.table.totals("tally", str(first), str(last)).items():
            for name, count in totals.items():
                hour, ending = name.split()
                days[date.fromisoformat(day)][int(hour), ending] = max(count, 0)
        return days

    def latest(
        self, endings: Sequence[Ending], start: float, before: str, limit: int
    ) -> tuple[list[StoredMatter], str]:
        """The newest first, and where the next page begins."""
        return self._page([f"requests#{ending}" for ending in endings], start, before, limit)

    def latest_of(self, email: str, before: str, limit: int) -> tuple[list[StoredMatter], str]:
        return self._page([f"asked#{email}"], 0, before, limit)

    def find(self, matter_id: str) -> StoredMatter | None:
        """Only one that may be shown."""
        stored = self.table.get(StoredMatter, matter_key(matter_id)) if matter_id else None
        return stored if stored and stored.ending else None

    def is_confidential(self, matter_id: str) -> bool:
        stored = self.table.get(StoredMatter, matter_key(matter_id)) if matter_id else None
        return bool(stored and stored.matter.personal)

    def _page(
        self, partitions: list[str], start: float, before: str, limit: int
    ) -> tuple[list[StoredMatter], str]:
        if before < (low := sort_at(start)):
            return [], ""

        def read(partition: str) -> list[str]:
            rows = self.table.some(Record, partition, limit + 1, low, before, newest_first=True)
            return [key.sort for key, _ in rows]

        rows = nlargest(limit + 1, set(chain.from_iterable(events.in_parallel(read, partitions))))
        found = events.in_parallel(self.find, (row.partition("#")[2] for row in rows[:limit]))
        return [stored for stored in found if stored], "".join(rows[limit:])

    def _ending(self, matter: Matter) -> Ending | None:
        if matter.personal or matter.outcome in ("merged", "moved"):
            return None
        if matter.route in _NO_REQUEST and not matter.ticket:
            return None
        if matter.outcome == "open" and matter.outside_text and not matter.needs_them:
            return "answered"  # from a ticket or another system
        if matter.outcome not in ("running", "done"):
            return _ENDING_OF.get(matter.outcome, "open")
        if matter.wait:
            return "open"
        ended = self.table.get(_CaseEnded, _ended_key(matter.id))
        if matter.ticket and (ended or matter.outcome == "running"):
            return "handed_off"
        return ended.ending if ended else _ENDING_OF.get(matter.outcome, "open")

    def _move(self, stored: StoredMatter, before: Ending | None) -> None:
        """It is stored with the matter itself, so the counts are exact."""
        if (after := stored.ending) == before:
            return
        row = f"{sort_at(stored.matter.opened)}#{stored.matter.id}"
        asked = Key(f"asked#{stored.owner}", row)
        if after:
            self.table.put(Key(f"requests#{after}", row), Record(expires=stored.expires))
        else:
            self.table.delete(asked)
        if before:
            self.table.delete(Key(f"requests#{before}", row))
        else:
            self.table.put(asked, Record(owner=stored.owner, expires=stored.expires))
        day, hour = stored.hour.split()
        moved = {f"{hour} {ending}": by for ending, by in ((before, -1), (after, 1)) if ending}
        self.table.add_to(Key("tally", day), moved, in_seconds(_TALLIES_KEPT))


def keys_of(matter_id: str) -> tuple[Key, ...]:
    """What keeping a matter reads."""
    return (matter_key(matter_id), _ended_key(matter_id)) if matter_id else ()


def _ended_key(matter_id: str) -> Key:
    return Key(f"case_ended#{matter_id}")
