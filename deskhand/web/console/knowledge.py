"""Knowledge: what the documents fail to answer, and the ways to mend it."""

from typing import Any

from deskhand.domain.calls import AnswerQuestion
from deskhand.domain.errors import InputError, ModelRefusedError, UnavailableError
from deskhand.domain.knowledge import Answer, may_read
from deskhand.features.corrections import review
from deskhand.features.knowledge import pinning
from deskhand.features.knowledge.syncing import start_sync
from deskhand.runtime import remote
from deskhand.store import gaps
from deskhand.store.pins import Pin
from deskhand.store.syncs import LAST_SYNC, LastSync
from deskhand.text.plain import one_line
from deskhand.text.redaction import redact
from deskhand.web import reader, shapes
from deskhand.web.console.viewer import Viewer
from deskhand.web.responses import WebResponse

_CORRECTIONS = 5
_MAX_QUESTION = 500


def page(viewer: Viewer, **tried: Any) -> WebResponse:
    services, person = viewer.services, viewer.person
    grouped = services.table.get(gaps.GapTopics, gaps.TOPICS)
    topics = grouped.topics if grouped else []
    last = services.table.get(LastSync, LAST_SYNC) or LastSync()
    files = [file for source in last.sources for file in source.files]
    pages = viewer.pages(
        [*(t.page for t in topics), *(f.path for f in files if f.audience is None)]
    )
    pending = services.corrections.pending()
    try:
        pins = pinning.listed(services, person)
        corrections = [review.as_seen_by(services, person, c) for c in pending[:_CORRECTIONS]]
    except (UnavailableError, remote.FunctionFailedError):  # the last sync may say why
        pins, corrections = [], []
        tried["problem"] = "Search is down, so pinned answers and corrections cannot be shown."
    return viewer.show(
        "knowledge",
        "Knowledge",
        grouped=grouped,
        topics=[topic for topic in topics if not topic.page or topic.page in pages],
        pages=pages,
        last=last,
        nameable={
            file.path
            for file in files
            if file.path in pages
            or (file.audience is not None and may_read(file.audience, person.principals))
        },
        pins=pins,
        corrections=corrections,
        pending=len(pending),
        limit=_MAX_QUESTION,
        **tried,
    )


def try_question(viewer: Viewer) -> WebResponse:
    """As they themselves would be answered. It is no request, and counts nowhere."""
    question, person = redact(one_line(viewer.field("question"))).text, viewer.person
    if not 0 < len(question) <= _MAX_QUESTION:
        return page(viewer, problem=f"Ask a question of at most {_MAX_QUESTION} characters.")
    profile = viewer.services.config.profile_of(person, viewer.clock.now)
    asked = AnswerQuestion(
        question=question, said=(question,), principals=person.principals, profile=profile
    )
    try:
        found = remote.call(asked).answer
    except ModelRefusedError:
        found = Answer()
    blocks = shapes.blocks(found.text)
    return page(viewer, question=question, found=found, blocks=blocks)


def document(viewer: Viewer) -> WebResponse:
    path = viewer.request.query.get("path", "")
    if not (found := viewer.pages([path]).get(path)):
        raise viewer.request.problem(404, "no_page")
    opened = reader.opened(found, viewer.request.query.get("section", ""), None)
    return viewer.show("page", "Knowledge", path=path, page=opened)


def pin_form(viewer: Viewer, status: int = 200, **values: Any) -> WebResponse:
    typed = {name: viewer.field(name) for name in ("question", "answer")}
    return viewer.show("pin", "Knowledge", status, limits=pinning, **typed, **values)


def pin(viewer: Viewer) -> WebResponse:
    """First finds the passages that the answer may rest on, then pins it to the chosen one."""
    services, person, answer = viewer.services, viewer.person, viewer.field("answer")
    wordings = tuple(filter(None, map(one_line, viewer.field("question").splitlines())))
    passage, _, version = viewer.field("passage")[:200].partition(" ")
    if not (wordings and answer):
        return pin_form(viewer)
    try:
        if not passage:
            return pin_form(viewer, passages=pinning.candidates(services, person, wordings, answer))
        wanted = Pin(wordings=wordings, answer=answer, passage=passage, version=version)
        source = pinning.pin(services, person, wanted).source
    except InputError as error:
        return pin_form(viewer, 400, problem=str(error))
    return viewer.after(lambda: f"Pinned. It cites {source.label}.", "knowledge")


def unpin(viewer: Viewer) -> WebResponse:
    def act() -> str:
        pinning.unpin(viewer.services, viewer.person, viewer.field("pin")[:100] or "-")
        return viewer.services.texts("pin.removed")

    return viewer.after(act, "knowledge")


def decide_correction(viewer: Viewer) -> WebResponse:
    passage, version = viewer.field("passage")[:100] or "-", viewer.field("version")
    approved = viewer.field("verb") == "send"
    return viewer.after(
        lambda: review.decide(viewer.services, viewer.person, passage, version, approved=approved),
        "knowledge",
    )


def sync(viewer: Viewer) -> WebResponse:
    def act() -> str:
        start_sync(viewer.services, viewer.person)
        return "The sync has begun. Its result and the topics appear here when it ends."

    return viewer.after(act, "knowledge")
