"""What "never mind" and "cancel that" refer to. Nothing under way is withdrawn without a press."""

from deskhand.config.schema import Config
from deskhand.config.services import CANCEL_ORDER
from deskhand.domain.decisions import Request, ToolCall
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Action, Advance, Call, Offer, Serve, Withdraw, saying
from deskhand.domain.tickets import TICKET_KEY
from deskhand.features.tickets import intake
from deskhand.router import actions, open_waits
from deskhand.router.conversation import Conversation, Replies
from deskhand.store.cases import Case
from deskhand.store.waits import Wait, wait_key
from deskhand.text.phrases import gist
from deskhand.text.plain import headline

_MAX_BUTTONS = 4
_NAMED = 30  # characters
_BARE_WORDS = 2  # of substance, as in "never mind"


def cancel(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    texts, named = conversation.texts, TICKET_KEY.search(request.words)
    if matter.route == "security" and matter.ticket and not named:
        return intake.carry_on(conversation, matter, request)  # only its agents can call it off
    if named or (matter.ticket and not matter.wait):
        return _cancel_ticket(conversation, matter, request, named[0] if named else matter.ticket)
    if matter.needs_them and not matter.wait:
        return intake.end(conversation, matter, "drop", guessed=not request.sure)
    if matter.wait and len(gist(request.words, texts)) > _BARE_WORDS:
        # They may keep the request, and these words may say what to change about it.
        open_waits.decide(conversation, matter.wait.wait, "", request.words)
    offers = _withdrawals(conversation, matter, "" if request.words else matter.id)
    # If they also say what they want instead, that takes care of it.
    alone = all(m is matter or m.touched < conversation.at for m in conversation.matters)
    filed = any(m.ticket and not m.ticket_closed for m in conversation.matters.current)
    undoes = matter.outcome in ("done", "running") and not (filed or matter.personal)
    undo = texts("cancel.undo", title=conversation.title_of(matter))
    if not offers and ((undoes and alone) or not request.words):
        matter.route, matter.target, matter.subject = "request", "", undo
        return intake.preview(conversation, matter, texts("cancel.too_late"))
    if not offers:
        return _cancel_ticket(conversation, matter, request, "")
    keep = Offer(id="no", label=texts("choice.keep"), action=Advance(move="keep"))
    key = "cancel.which" if len(offers) > 1 else "cancel.confirm"
    return [saying(texts(key), *offers[:_MAX_BUTTONS], keep)]


def earlier_one_stands(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    """Whoever asks for a dated thing again may believe that they are changing its dates."""
    intent, texts = conversation.desk.intent_of(request), conversation.texts
    dated = intent and any(field.kind == "date" for field in intent.fields or ())
    same = (m for m in conversation.matters.current if m.target == request.target)
    earlier = next((m for m in same if m.outcome in ("done", "running") and not m.needs_them), None)
    if not (dated and earlier and matter.outcome == "open"):
        return []
    undo = Serve(request=Request(route="cancel", text=""))
    label = texts("cancel.undo_earlier")
    said = saying(
        texts("cancel.earlier_stands", title=conversation.title_of(earlier)),
        Offer(id="undo", label=label, action=undo),
    )
    return [said.model_copy(update={"matter": earlier.id})]


def _withdrawals(conversation: Conversation, matter: Matter, meant: str) -> list[Offer]:
    """`meant` is the matter that they have picked themselves, if any."""
    others = (m for m in conversation.matters.current if m.wait and m is not matter)
    twins = matter.target in conversation.desk.catalog and any(
        other.target == matter.target for other in others
    )
    if matter.wait and (meant or not twins):
        return [open_waits.withdraw_offer(conversation, matter, "confirm")]
    services = conversation.services

    def way_out(case: Case) -> Action | None:
        if case.order and case.order.state == "scheduled":
            return Call(call=ToolCall(name=CANCEL_ORDER, args={"case": case.id}))
        wait = None if case.ended else services.table.get(Wait, wait_key(case.wait))
        return Withdraw(wait=case.wait) if wait and wait.open else None

    cases = services.cases.latest(conversation.person.email)
    ways = [(c, way) for c in cases if meant in ("", c.asker.matter) and (way := way_out(c))]
    titles = _told_apart([case for case, _ in ways], services.config)
    labels = (conversation.texts("choice.withdraw_named", title=title) for title in titles)
    return [
        Offer(id=f"option{number}", label=label, action=way)
        for number, (label, (_, way)) in enumerate(zip(labels, ways, strict=True))
    ]


def _told_apart(cases: list[Case], config: Config) -> list[str]:
    """Two orders of one service differ by what their first field holds."""
    titles = [case.title(config) for case in cases]

    def own(case: Case, title: str) -> str:
        first = case.order.summary.partition("\n")[0].partition(": ")[2] if case.order else ""
        return (
            f"{title} ({headline(first, _NAMED)})" if first and titles.count(title) > 1 else title
        )

    return list(map(own, cases, titles))


def _cancel_ticket(
    conversation: Conversation, matter: Matter, request: Request, key: str
) -> Replies:
    if not conversation.services.connectors.tickets:
        return [saying(conversation.texts("cancel.nothing"))]
    if len(matter.words) > 1 and (not key or key.upper() != matter.ticket):
        # Its earlier words are about something else, and would go onto that ticket.
        privacy, matter = matter.privacy, conversation.matters.begin()
        matter.hear(request.words, privacy, "cancel")
    call = ToolCall(name="cancel_ticket", args={"key": key})
    asking = actions.use(conversation, matter, call).outgoing
    return [asking.model_copy(update={"matter": matter.id})]
