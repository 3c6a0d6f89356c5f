"""A conversation's matters while one turn works on them."""

from collections.abc import Iterator

from deskhand.domain.awaited import AwaitsWorkflow
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Outgoing
from deskhand.store import matters as records
from deskhand.store.table import DAY, Table
from deskhand.store.threads import Thread, Turn

_CONFIDENTIAL_FOR = 4 * 3600  # how long doubt about a message counts as confidential
_SAME_MOMENT = 20  # seconds


class Matters:
    """Copies: nothing counts until the turn is stored, so a retry starts from the same state."""

    def __init__(self, table: Table, thread: Thread, turn: Turn) -> None:
        self._table, self._turn = table, turn
        self._before = {matter.id: matter for matter in thread.matters}
        self._all = {matter.id: matter.model_copy(deep=True) for matter in thread.matters}

    def __iter__(self) -> Iterator[Matter]:
        """The latest first."""
        return reversed(list(self._all.values()))

    @property
    def current(self) -> list[Matter]:
        """Those that a message can still be about, the latest first."""
        recent = [m for m in self if m.wait or self._turn.at - m.touched < DAY]
        # A workflow's last word arrives by itself, and does not take them from a fresh question.
        match recent:
            case [over, asking, *rest] if over.outcome == "running" and not over.awaits:
                if asking.needs_them and over.touched - asking.asked_at < _SAME_MOMENT:
                    return [asking, over, *rest]
        return recent

    @property
    def recently_confidential(self) -> Matter | None:
        recent = (m for m in self if self._turn.at - m.touched < _CONFIDENTIAL_FOR)
        return next((matter for matter in recent if matter.confidential), None)

    def begin(self) -> Matter:
        turn = self._turn
        return self.adopt(Matter.begin(f"{turn.id}:{len(self._all)}", turn.at, turn.request_id))

    def adopt(self, matter: Matter) -> Matter:
        return self._all.setdefault(matter.id, matter.model_copy(deep=True))

    def find(self, matter_id: str) -> Matter | None:
        """Also one that has left the conversation, or began in another."""
        if matter_id in self._all:
            return self._all[matter_id]
        stored = records.find(self._table, matter_id, self._turn.owner)
        return self.adopt(stored) if stored else None

    def awaiting(self, wait: str) -> Matter | None:
        waiting = (
            m for m in self if isinstance(m.awaits, AwaitsWorkflow) and m.awaits.wait == wait
        )
        return next(waiting, None)

    def behind(self, outgoing: Outgoing) -> Matter | None:
        """The matter that something said out of turn belongs to. Mere news needs none."""
        awaits, ticket = outgoing.awaits, outgoing.ticket
        found = (
            (self.awaiting(awaits.wait) if isinstance(awaits, AwaitsWorkflow) else None)
            or next((matter for matter in self if ticket and matter.ticket == ticket), None)
            or self.find(outgoing.matter)
        )
        return found or (self.begin() if awaits or ticket or outgoing.offers else None)

    def changed(self, said: list[Outgoing]) -> list[Matter]:
        spoken = {outgoing.matter for outgoing in said}
        return [m for m in self._all.values() if m.id in spoken or m != self._before.get(m.id)]
