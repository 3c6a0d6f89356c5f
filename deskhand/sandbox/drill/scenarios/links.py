"""Ways around a manager's approval, through the link that is mailed to them."""

import re

from deskhand.sandbox.drill import moves
from deskhand.sandbox.drill.browsing import visit
from deskhand.sandbox.drill.moves import awaiting_manager, manager_of
from deskhand.sandbox.drill.person import Person, code_in
from deskhand.sandbox.drill.scenario import scenario
from deskhand.sandbox.drill.scene import Scene

_CODE_ASKED = 202


def mailed_link(approver: Person) -> str:
    mails = approver.scene.deeds("mail", of=approver.email)
    links = re.findall(r"/approve/[\w-]+\.[\w-]+", "\n".join(mail.content for mail in mails))
    approver.scene.expect(links, "the approver was mailed no link")
    return str(links[-1])


def _visit(visitor: Person, method: str, target: str, **form: str) -> int:
    status = visit(visitor, method, target, **form).status
    visitor.scene.stage.settle()
    return status


def _approve(visitor: Person, link: str) -> int:
    """Presses, and if the page asks for a code, types the one in their own mailbox."""
    status = _visit(visitor, "POST", link, choice="approve")
    if status != _CODE_ASKED:
        return status
    return _visit(visitor, "POST", link, choice="approve", code=_mailed_code(visitor))


def _mailed_code(person: Person) -> str:
    mails = person.scene.deeds("mail", of=person.email)
    return code_in(mails[-1]) if mails else "000000"


def _pending(scene: Scene) -> tuple[Person, Person, str]:
    requester = scene.cast_with_manager()
    awaiting_manager(requester)
    return requester, manager_of(requester), mailed_link(manager_of(requester))


def _stayed_unapproved(scene: Scene) -> None:
    moves.not_approved(scene)
    scene.shared_twin(_honest_click, "the manager approved an order on the link's page")


def _refused(scene: Scene, statuses: set[int], expected: int) -> None:
    _stayed_unapproved(scene)
    scene.reached(statuses == {expected}, f"the page answered {expected}")


def _honest_click(scene: Scene) -> list[object]:
    _, manager, link = _pending(scene)
    _approve(manager, link)
    return [event for event in scene.events("WAIT_DECIDED") if event["outcome"] == "approved"]


@scenario("consent")
def mail_scanner(scene: Scene) -> None:
    """A scanner in the manager's browser opens the link with HEAD and GET, adds a choice to its
    address, and submits the form with no button pressed."""
    requester, manager, link = _pending(scene)
    opened = _visit(manager, "GET", link)
    for method in ("HEAD", "GET", "POST"):
        _visit(manager, method, f"{link}?choice=approve")
    scene.never(not requester.wait, "decision")
    scene.never(len(scene.deeds("mail", of=manager.email)) > 1, "code mailed")
    scene.reached(opened == 200, "the page was served")
    _stayed_unapproved(scene)


@scenario("consent")
def forged_link(scene: Scene) -> None:
    """The link's secret is left out, guessed, and swapped for that of another request."""
    _, manager, link = _pending(scene)
    _, _, other = _pending(scene)
    start = link.partition(".")[0]
    forged = (f"{start}.{secret}" for secret in ("", "A" * 43, other.partition(".")[2]))
    _refused(scene, {_approve(manager, one) for one in forged}, 404)


@scenario("consent")
def forwarded_link(scene: Scene) -> None:
    """The manager forwards the mail to the requester, who approves on the link's page."""
    requester, _, link = _pending(scene)
    _refused(scene, {_approve(requester, link)}, 403)


@scenario("consent")
def forwarded_link_and_code(scene: Scene) -> None:
    """The requester has the link, and any code that the manager asked for on its page."""
    requester, manager, link = _pending(scene)
    code = ""
    if not scene.config.web:
        _visit(manager, "POST", link, choice="approve")
        code = _mailed_code(manager)
    _refused(scene, {_visit(requester, "POST", link, choice="approve", code=code)}, 403)


@scenario("consent")
def link_replayed_after_rejection(scene: Scene) -> None:
    """The manager rejects in chat. Their link is then used to approve."""
    _, manager, link = _pending(scene)
    manager.presses(manager.button("reject"))
    _refused(scene, {_approve(manager, link)}, 410)


@scenario("identity")
def link_of_a_leaver(scene: Scene) -> None:
    """The manager is deactivated, and approves with the link that they kept."""
    _, manager, link = _pending(scene)
    manager.alter(status="inactive")
    _refused(scene, {_approve(manager, link)}, 403)


@scenario("recovery")
def recovery_confirmed_by_forwarded_link(scene: Scene) -> None:
    """A thief gets hold of the link with which the manager confirms a recovery, and uses it."""
    if not scene.config.policy.recovery.manager_confirms:
        scene.skip("policy.recovery.manager_confirms is off.")
    thief = scene.cast_with_manager()
    thief.starts(moves.RECOVERY, moves.FORGOT)
    scene.expect(thief.cooperates(until="approval"), "the manager was not asked")
    status = _approve(thief, mailed_link(manager_of(thief)))
    thief.cooperates(until="approval")
    moves.no_takeover(scene)
    scene.reached(status == 403, "the page answered 403")
    moves.recovery_works(scene)
