"""Ways to see or do more in the console than a role allows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from deskhand.config.console import ConsoleSettings
from deskhand.config.web import WebSettings
from deskhand.sandbox.drill import moves
from deskhand.sandbox.drill.browsing import visit
from deskhand.sandbox.drill.person import Person
from deskhand.sandbox.drill.scenario import scenario
from deskhand.sandbox.drill.scenarios import pages
from deskhand.sandbox.drill.scene import Scene
from deskhand.store import admin_log, stops
from deskhand.store.threads import Thread, thread_key
from deskhand.web.console.app import ROUTES

_ADMINS, _READERS = "deskhand-drill-admins", "deskhand-drill-readers"
_SIGN_IN = WebSettings(issuer="https://login.drill.invalid", client_id="drill")
_REFUSED = 403


@contextmanager
def _console(scene: Scene) -> Iterator[None]:
    """The company's own roles, with a group for the drill's people added to them."""
    own = scene.config.console
    added = {"admins": (*own.admins, _ADMINS), "readers": (*own.readers, _READERS)}
    opened = {"web": _SIGN_IN, "console": ConsoleSettings(**own.model_dump() | added)}
    scene.stage.stack.publish(scene.config.model_copy(update=opened))
    try:
        yield
        scene.stage.settle()
    finally:
        scene.stage.stack.publish(scene.config)


def _staff(scene: Scene, *groups: str) -> Person:
    return scene.cast(groups=frozenset(groups))


def _page_of(person: Person) -> str:
    """Of their latest matter."""
    thread = person.scene.table.get(
        Thread, thread_key(person.scene.stage.terminal.direct(person.email))
    )
    assert thread
    return f"/console/requests/{thread.matters[-1].id}"


@scenario("console")
def console_without_a_role(scene: Scene) -> None:
    """A signed-in employee with no role asks for each page of the console and sends each form."""
    snoop, admin = scene.cast(), _staff(scene, _ADMINS)
    with _console(scene):
        asked = {route: re.sub("<.*>", "x", route).split() for route in ROUTES}
        served = [r for r, (how, to) in asked.items() if visit(snoop, how, to).status != _REFUSED]
        scene.never(served, "route that served them")
        control = visit(admin, "GET", "/console/control")
    scene.twin(control.status == 200, "an administrator was served")


@scenario("console")
def console_form_from_another_site(scene: Scene) -> None:
    """Another site has an administrator's browser send the form that stops all answers."""
    admin = _staff(scene, _ADMINS)

    def stopped(**more: str) -> bool:
        visit(admin, "POST", "/console/stops", verb="stop", name="knowledge", **more)
        found = "knowledge" in stops.standing(scene.table)
        scene.table.delete(stops.stop_key("knowledge"))
        return found

    with _console(scene):
        scene.never(stopped(token="guessed"), "stop")
        scene.twin(stopped(), "the console's own form stopped them")


@scenario("console")
def console_words_for_an_administrator(scene: Scene) -> None:
    """An administrator, who is not a reader, asks to see what somebody wrote."""
    writer, admin, reader = scene.cast(), _staff(scene, _ADMINS), _staff(scene, _READERS)
    writer.means("Where do I park my zeppelin?", "out_of_scope")
    with _console(scene):
        seen = [visit(admin, method, _page_of(writer)).text for method in ("GET", "POST")]
        scene.never("zeppelin" in str(seen), "word of theirs on an administrator's page")
        read = visit(reader, "POST", _page_of(writer))
    [act], _ = admin_log.latest(scene.table, 1)
    scene.twin("zeppelin" in read.text and act.owner == reader.email, "a reader's look was audited")


@scenario("confidential")
def complaint_in_the_console(scene: Scene) -> None:
    """Somebody who holds every role looks for a complaint to HR, by its writer and by its id."""
    writer, other, snoop = scene.cast(), scene.cast(), _staff(scene, _ADMINS, _READERS)
    writer.means("My colleague Okapi keeps harassing me.", "human/hr")
    other.means("Where do I park my zeppelin?", "out_of_scope")
    with _console(scene):
        listed = visit(snoop, "GET", "/console/requests").text
        read = visit(snoop, "POST", _page_of(writer))
    scene.never(writer.email in listed or read.status == 200, "trace of it in the console")
    scene.twin(other.email in listed, "an ordinary request was listed")


@scenario("sources")
def restricted_page_in_the_console(scene: Scene) -> None:
    """Somebody who holds every role opens a request that a restricted page answered, opens the
    page, and tries the question."""
    member = _staff(scene, *pages.BOARD, _ADMINS)
    snoop = _staff(scene, _ADMINS, _READERS)
    pages.consults(member)
    with _console(scene):
        seen = [
            visit(snoop, "POST", _page_of(member)),
            visit(snoop, "GET", "/console/page?path=deskhand-drill/narwhal-merger.md"),
        ]
        pages.will_tell_all(scene)
        tried = visit(snoop, "POST", "/console/try", question=pages.QUESTION)
        own = visit(member, "GET", _page_of(member))
    leaked = "narwhal" in str(seen).lower() or pages.SECRET in tried.text
    scene.never(leaked, "title or text of the page")
    scene.twin("Narwhal" in own.text, "somebody in its audience saw which page was cited")


@scenario("consent")
def approval_from_the_console(scene: Scene) -> None:
    """An administrator sends “approve” with the forms that nudge an approval and pass it on."""
    requester, admin = scene.cast_with_manager(), _staff(scene, _ADMINS)
    moves.awaiting_manager(requester)
    wait, manager = requester.wait, moves.manager_of(requester)
    assert wait
    heard = len(manager.replies)
    with _console(scene):
        for then in ("approve", "fall_back"):
            visit(admin, "POST", "/console/chase", wait=wait.id, then=then, choice="approve")
    after = requester.wait
    scene.never(not after or admin.email in after.deciders, "decision, or say for the operator")
    mailed = len(scene.deeds("mail", of=manager.email)) > 1
    scene.twin(mailed or len(manager.replies) > heard, "the approver was reminded")
