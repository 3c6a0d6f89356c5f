"""What people do about a workflow's question, code, consent or approval."""

from deskhand.domain.awaited import AwaitsWorkflow
from deskhand.domain.calls import Decide
from deskhand.domain.decisions import Request
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Offer, Withdraw, saying
from deskhand.router.conversation import Conversation, Replies
from deskhand.runtime import remote

OWN_REQUESTS = Request(route="action", target="get_ticket", text="", args={})

_LISTED = 5


def decide(conversation: Conversation, wait: str, choice: str, words: str = "") -> Replies:
    """With no choice, only their words are added to the case."""
    matter = conversation.matters.awaiting(wait)
    operation = Decide(
        id=conversation.turn_id,
        email=conversation.person.email,
        address=conversation.address,
        language=conversation.language,
        wait=wait,
        choice=choice,
        words=words,
        case=matter.wait.case if matter and matter.wait else "",
    )
    text = remote.call(operation)
    if choice not in ("", "resend") and matter:
        theirs = matter.wait and matter.wait.own
        if matter.wait and matter.wait.question == "platform" and choice != "withdraw":
            matter.platform = choice
        matter.stop_waiting()
        matter.touched = conversation.at
        matter.outcome = "dropped" if choice == "withdraw" else "running" if theirs else "done"
    return [saying(text)] if text else []


def answer(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    """A reply in their own words, which go on any ticket that the workflow files."""
    wait = matter.wait
    assert wait
    if wait.kind == "approval":
        decide(conversation, wait.wait, "", request.words)
        text = conversation.texts("wait.with_approver", title=conversation.title_of(matter))
        return [saying(text, withdraw_offer(conversation, matter), conversation.person_offer)]
    replies = decide(conversation, wait.wait, request.choice, request.words)
    replies = replies if request.choice else conversation.ask_again(matter, "wait.noted")
    if wait.kind == "code":  # whoever writes instead of entering it may have no way to get it
        replies.append(saying(conversation.texts("wait.no_code"), conversation.person_offer))
    return replies


def withdraw_offer(conversation: Conversation, matter: Matter, name: str = "withdraw") -> Offer:
    assert matter.wait
    label = conversation.texts("choice.withdraw_named", title=conversation.title_of(matter))
    return Offer(id=name, label=label, action=Withdraw(wait=matter.wait.wait))


def to_approve(conversation: Conversation) -> list[Matter]:
    waiting = [matter for matter in conversation.matters if _is_to_approve(matter.wait)]
    return sorted(waiting, key=lambda matter: matter.opened)


def only_waits_for_others(conversation: Conversation) -> bool:
    """Then a question about approvals is about their own request."""
    own = (m for m in conversation.matters.current if m.ticket or (m.wait and not m.needs_them))
    listed = conversation.desk.intent_of(OWN_REQUESTS)
    return bool(listed and not to_approve(conversation) and any(own))


def list_approvals(conversation: Conversation, matter: Matter) -> Replies:
    """Words never approve anything here: each is shown again, with its buttons."""
    texts, waiting = conversation.texts, to_approve(conversation)
    matter.outcome = "done"
    if not waiting:
        listed = conversation.desk.intent_of(OWN_REQUESTS)
        offers = [conversation.offer_of(OWN_REQUESTS, "mine")] if listed else []
        return [saying(texts("wait.none_for_you"), *offers)]
    shown = waiting[:_LISTED]
    heading = saying(texts("wait.for_you", count=len(waiting), shown=len(shown)))
    return [heading, *(o for each in shown for o in conversation.ask_again(each, "wait.again"))]


def _is_to_approve(wait: AwaitsWorkflow | None) -> bool:
    return bool(wait and wait.kind == "approval" and not wait.own)
