"""Each time that somebody raised a problem, with the desk or past it, and how that ended."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Literal

from deskhand.domain.replies import Source
from deskhand.operations.report.records import Beginning, Mark, Trail

type ContactOutcome = Literal[
    "confirmed", "assumed", "came_back", "handed_off", "abandoned", "open"
]

SAME_SITTING = 1800  # seconds
_SERVED = Mark.ANSWERED | Mark.CHECKED | Mark.CHANGED | Mark.WORKFLOW
_OF_THE_MESSAGE = Mark.HEARD | Mark.IDLE | Mark.UNSURE | Mark.WANTS_PERSON | Mark.QUESTION


@dataclass(slots=True, eq=False)
class Contact:
    """A request to the desk, or a ticket that came by another route."""

    id: str  # the request's id, or the ticket's key
    person: str  # empty if unknown
    at: float | None  # None if an export has no dates
    text: str
    outcome: ContactOutcome | None = None  # None for a ticket
    target: str = ""
    guide: Source | None = None
    ticket: str = ""  # the one that the desk filed for it
    url: str = ""
    restricted: bool = False
    uncovered: str = ""  # the question that nothing answered
    covered: bool = False  # a page answers this ticket
    reply_seconds: float | None = None
    dry_run: bool = False
    is_repeat: bool = False  # of an earlier request to the desk
    filed_anyway: "Contact | None" = None  # the later contact that took it to people

    @property
    def solved(self) -> bool:
        return self.outcome in ("confirmed", "assumed")

    @property
    def reached_people(self) -> bool:
        return self.outcome in (None, "handed_off")


def requests_in(trails: dict[str, Trail], beginnings: Mapping[str, Beginning]) -> list[Contact]:
    """Oldest first. Presses and afterthoughts are folded into the request that they belong to."""
    for trail in trails.values():
        if trail.follows:  # the one button of a known outage is "mine is different"
            trails[trail.follows].marks &= ~Mark.IN_OUTAGE
    for request_id, trail in list(trails.items()):
        _follow_matter(request_id, trail, beginnings)
    for trail in list(trails.values()):
        if trail.follows:
            _fold(trail, _origin(trail, trails))
    heard = [(key, t) for key, t in trails.items() if Mark.HEARD in t.marks and not t.follows]
    heard.sort(key=lambda pair: pair[1].at)
    latest: dict[str, Trail] = {}
    kept = []
    for request_id, trail in heard:
        if Mark.IDLE in trail.marks and not trail.marks & (Mark.ANSWERED | Mark.HANDED_OFF):
            continue
        before = latest.get(trail.conversation)
        if before and _continues(before, trail):
            before.marks &= ~Mark.INCOMPLETE
            _fold(trail, before)
        else:
            latest[trail.conversation] = trail
            kept.append((request_id, trail))
    return [_contact(request_id, trail) for request_id, trail in kept]


def _follow_matter(request_id: str, trail: Trail, beginnings: Mapping[str, Beginning]) -> None:
    """A matter is one request, however many messages it takes."""
    if offered := beginnings.get(trail.unserved_in):
        trail.unserved = trail.unserved or offered.query
    about = [beginnings[matter] for matter in trail.matters if matter in beginnings]
    own = [each for each in about if each.request_id == request_id]
    if own and own[0].separate and trail.follows:
        trail.marks |= Mark.HEARD
        trail.follows, trail.text = "", own[0].query
        trail.person, trail.conversation = own[0].person, own[0].conversation
    elif about and not own and trail.marks & (Mark.QUESTION | Mark.RESTRICTED) != Mark.QUESTION:
        trail.follows = about[0].request_id


def _origin(trail: Trail, trails: Mapping[str, Trail]) -> Trail:
    while trail.follows:
        trail = trails[trail.follows]
    return trail


def _continues(before: Trail, trail: Trail) -> bool:
    if trail.at - before.at > SAME_SITTING or before.marks & (Mark.HELPED | Mark.HANDED_OFF):
        return False
    if trail.marks & (Mark.RESTRICTED | Mark.FAULT):
        return False
    if Mark.INCOMPLETE in before.marks:
        return bool(trail.marks & (Mark.HANDED_OFF | Mark.CHANGED | Mark.WORKFLOW))
    return Mark.WANTS_PERSON in trail.marks


def _fold(later: Trail, origin: Trail) -> None:
    origin.marks |= later.marks & ~_OF_THE_MESSAGE
    origin.guide, origin.ticket = origin.guide or later.guide, origin.ticket or later.ticket


def _contact(request_id: str, trail: Trail) -> Contact:
    # An unsure desk searches before it asks, and the choice that they then make may serve them.
    served_by_choice = Mark.UNSURE in trail.marks and bool(trail.marks & _SERVED)
    # A fault's search for one more fix may find nothing, and a security report needs no page.
    fixed = Mark.FAULT in trail.marks and Mark.ANSWERED in trail.marks
    needs_page = not (served_by_choice or fixed or Mark.SECURITY in trail.marks)
    unanswered = Mark.NOT_FOUND in trail.marks and needs_page
    return Contact(
        id=request_id,
        person=trail.person,
        at=trail.at,
        text=trail.text,
        outcome=_outcome(trail.marks, unanswered),
        target=trail.target,
        guide=trail.guide,
        ticket=trail.ticket,
        restricted=Mark.RESTRICTED in trail.marks,
        uncovered=(trail.unserved or trail.text) if unanswered else "",
        reply_seconds=max(0, trail.replied_at - trail.at) if trail.replied_at < inf else None,
        dry_run=Mark.DRY_RUN in trail.marks,
    )


def _outcome(marks: Mark, unanswered: bool) -> ContactOutcome:
    """A message with several requests gets the outcome of the one that went worst."""
    if marks & (Mark.HANDED_OFF | Mark.IN_OUTAGE):
        return "handed_off"
    if unanswered or marks & (Mark.NOT_HELPED | Mark.DRY_RUN | Mark.UNFINISHED):
        return "abandoned"
    if Mark.HELPED in marks:
        return "confirmed"
    if Mark.RUNNING in marks:
        return "open"
    if Mark.WORKFLOW in marks:  # its looks are only steps on the way
        return "assumed" if Mark.CHANGED in marks else "abandoned"
    return "assumed" if marks & _SERVED and Mark.BLOCKED not in marks else "abandoned"
