"""A day's requests or a person's, and one request from its first word to its end."""

from datetime import timedelta

from deskhand.store.ledger import ENDINGS
from deskhand.store.matters import StoredMatter
from deskhand.store.table import sort_at
from deskhand.store.threads import Turn, turn_key
from deskhand.web import responses
from deskhand.web.console import charts, waiting
from deskhand.web.console.timeline import timeline
from deskhand.web.console.viewer import Viewer
from deskhand.web.responses import WebResponse

_PAGE = 25
_LONGEST_NAME = 254


def listing(viewer: Viewer, problem: str = "") -> WebResponse:
    ledger, query, day = viewer.services.ledger, viewer.request.query, viewer.day
    person, before = query.get("person", "")[:_LONGEST_NAME], query.get("before", "")[:100]
    chosen = [ending for ending in ENDINGS if ending == query.get("ending")]
    if person:
        found, older = ledger.latest_of(person, before or "~", _PAGE)
    else:
        end = sort_at(viewer.start_of(day + timedelta(1)))
        found, older = ledger.latest(
            chosen or ENDINGS, viewer.start_of(day), min(before or end, end), _PAGE
        )
    return viewer.show(
        "requests",
        "Requests",
        404 if problem else 200,
        problem=problem,
        day=day,
        earlier=day - timedelta(1),
        later=day + timedelta(1) if day < viewer.clock.today else None,
        person=person,
        ending="".join(chosen),
        endings=charts.by_ending(ledger.tallies(day, day)[day]),
        found=found,
        older=older,
    )


def find(viewer: Viewer) -> WebResponse:
    """By a person's address, or by the request id that alerts and tickets carry."""
    wanted, services = viewer.field("find")[:_LONGEST_NAME], viewer.services
    if "@" in wanted:
        return responses.redirect(viewer.link("requests", person=wanted.lower()))
    turn = services.table.get(Turn, turn_key(wanted))
    for matter in (wanted, *(each.outgoing.matter for each in (turn.deliveries if turn else ()))):
        if services.ledger.find(matter):
            return responses.redirect(viewer.link(f"requests/{matter}"))
    return listing(viewer, "No request with that id can be shown.")


def one(viewer: Viewer, matter: str) -> WebResponse:
    return _shown(viewer, _stored(viewer, matter), with_words=False)


def read_words(viewer: Viewer, matter: str) -> WebResponse:
    return _shown(viewer, _stored(viewer, matter), with_words=True)


def _stored(viewer: Viewer, matter: str) -> StoredMatter:
    """A confidential matter gets the same answer as one that never was."""
    if stored := viewer.services.ledger.find(matter[:100]):
        return stored
    raise viewer.request.problem(404, "not_found")


def _shown(viewer: Viewer, stored: StoredMatter, *, with_words: bool) -> WebResponse:
    services, story, history = viewer.services, timeline(viewer, stored), None
    # A question about a restricted page can give away what the page is about.
    if with_words and not story.cites_hidden:
        services.audit(viewer.person, "read_words", stored.matter.id)
        history = stored.matter.history
    return viewer.show(
        "request",
        "Requests",
        stored=stored,
        story=story,
        history=history,
        waiting=waiting.described(services, story.waits[-1]) if story.waits else None,
    )
