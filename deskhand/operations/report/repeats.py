"""Finds the problems that the same person raised again within a week, by any route."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import lru_cache

from deskhand.operations.report.contacts import SAME_SITTING, Contact
from deskhand.operations.report.period import WEEK
from deskhand.operations.report.ticket_tools import ABOUT_A_TICKET
from deskhand.rag.index.encoder import shared_encoder

type Gist = Callable[[str], frozenset[str]]

# Cosines. Straight after an answer, a related question is a follow-up and no complaint.
_SAME_PROBLEM, _SAME_QUESTION = 0.6, 0.9
_REMEMBERED = 4096  # texts


def mark_repeats(contacts: Iterable[Contact], one_problem: Container[str], gist: Gist) -> None:
    """`one_problem` holds the workflows that stand for the same problem, however it is worded."""
    vector = lru_cache(_REMEMBERED)(shared_encoder().vector)
    gist = lru_cache(_REMEMBERED)(gist)

    def same(first: Contact, later: Contact, apart: float) -> bool:
        if first.target == later.target and first.target in one_problem:
            return True
        same_page = first.guide and later.guide and first.guide.path == later.guide.path
        if not (later.reached_people or same_page or gist(first.text) & gist(later.text)):
            return False  # spares most pairs the encoder
        follow_up = apart < SAME_SITTING and not later.reached_people
        needed = _SAME_QUESTION if follow_up else _SAME_PROBLEM
        return first.text == later.text or bool(vector(first.text) @ vector(later.text) >= needed)

    for first, later, apart in _pairs(contacts):
        # Between two requests, only a solution or a guide has anything at stake.
        at_stake = first.solved or first.guide or first.restricted or later.outcome is None
        if at_stake and same(first, later, apart):
            later.is_repeat = True
            if first.restricted or later.restricted:
                first.restricted = later.restricted = True
            if first.solved:
                first.outcome = "came_back"
            if later.reached_people:
                first.filed_anyway = first.filed_anyway or later


def _pairs(contacts: Iterable[Contact]) -> Iterator[tuple[Contact, Contact, float]]:
    """Each request with what its person raised in the week after it, and the seconds between."""
    by_person: dict[str, list[tuple[float, Contact]]] = defaultdict(list)
    for contact in contacts:
        if contact.person and contact.at and contact.target not in ABOUT_A_TICKET:
            by_person[contact.person].append((contact.at, contact))
    for history in by_person.values():
        history.sort(key=lambda entry: entry[0])
        for place, (at, first) in enumerate(history):
            for after in range(place + 1, len(history)) if first.outcome else ():
                then, later = history[after]
                if then - at > WEEK:
                    break
                yield first, later, then - at
