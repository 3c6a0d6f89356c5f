"""Asks the tools function to act for a matter, and notes on the matter what came of it."""

import re
from typing import Literal

from deskhand.domain.awaited import AwaitsField
from deskhand.domain.calls import Act, UseTool
from deskhand.domain.decisions import EngineName, Request, ToolCall
from deskhand.domain.errors import ModelRefusedError
from deskhand.domain.forms import NOTE, TYPED, FormField
from deskhand.domain.inbound import digest
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Call
from deskhand.domain.receipts import Receipt
from deskhand.router.conversation import Conversation
from deskhand.runtime import remote

type Chooser = EngineName | Literal["desk"]

_LINE = re.compile(r"^- (.+?): (.*)$", re.M)  # of a read-back


def act(
    conversation: Conversation, matter: Matter, request: Request, engine: Chooser
) -> list[Receipt]:
    """None means that no tool fitted."""
    if request.args is None:
        return _plan_and_act(conversation, matter, request)
    call = ToolCall(name=request.target, args=request.args)
    for field in _fields(conversation, call):
        if field.kind == "ticket" and matter.ticket and not call.args.get(field.name):
            call = call.given(**{field.name: matter.ticket})
    origin = _chooser(conversation, request, engine)
    return [use(conversation, matter, call, origin=origin, sure=request.sure)]


def fill(
    conversation: Conversation,
    matter: Matter,
    awaits: AwaitsField,
    request: Request,
    engine: Chooser,
) -> list[Receipt]:
    """Their answer to a tool's question, or their correction of its read-back."""
    call, given = awaits.call, dict(request.args or {})
    texts = [field.name for field in _fields(conversation, call) if field.kind == "text"]
    if awaits.name:
        given.setdefault(awaits.name, request.words)
    elif texts and not given:
        given[texts[-1]] = request.words
    if call.name in conversation.desk.catalog:
        if not given and request.words and not request.choice:
            given[NOTE] = request.words
        # A count that they give now is for the days that they give now.
        given |= {f"${name}": "" for name in given if f"${name}" in call.args}
        given[TYPED] = request.words
    for name in given.keys() & {*texts, NOTE}:
        if (before := call.args.get(name)) and str(before) not in str(given[name]):
            given[name] = f"{before}\n{given[name]}".strip()
    # Typing at a read-back corrects it. Only its button confirms it.
    sure = request.sure and bool(awaits.name)
    asked = None if awaits.name else conversation.first_asking(matter)
    receipt = use(
        conversation, matter, call.given(**given), origin=engine, sure=sure, insist=awaits.insist
    )
    reads_back = isinstance(receipt.awaits, AwaitsField) and not receipt.awaits.name
    if asked and reads_back and (changed := _changed(asked.reply.text, receipt.text)):
        told = conversation.texts("read_back.changed", labels=", ".join(changed))
        return [Receipt(outcome="checked", text=told), receipt]
    return [receipt]


def _changed(before: str, after: str) -> list[str]:
    """The labels of the lines in which two read-backs differ."""
    old, new = dict(_LINE.findall(before)), dict(_LINE.findall(after))
    return [label for label in new | old if old.get(label) != new.get(label)]


def press(conversation: Conversation, matter: Matter, call: Call) -> list[Receipt]:
    if call.cleared:
        matter.privacy = "cleared"
    return [use(conversation, matter, call.call, sure=call.sure, insist=call.insist, pressed=True)]


def use(
    conversation: Conversation,
    matter: Matter,
    call: ToolCall,
    *,
    origin: Chooser = "desk",
    sure: bool = True,
    insist: bool = False,
    pressed: bool = False,
) -> Receipt:
    operation = UseTool(
        id=digest(conversation.turn_id, matter.id, call.model_dump_json()),
        asker=conversation.asker(matter),
        call=call,
        origin=origin,
        sure=sure,
        insist=insist,
        pressed=pressed and sure,
    )
    return _noted(matter, remote.call(operation))


def _plan_and_act(conversation: Conversation, matter: Matter, request: Request) -> list[Receipt]:
    operation = Act(
        id=digest(conversation.turn_id, matter.id, "act"),
        asker=conversation.asker(matter),
        requests=(request.model_copy(update={"sure": _is_unsteered(matter, request)}),),
        profile=conversation.profile,
        history=tuple(matter.history[:-1]),
    )
    try:
        return [_noted(matter, receipt) for receipt in remote.call(operation)]
    except ModelRefusedError:
        return []


def _chooser(conversation: Conversation, request: Request, engine: Chooser) -> Chooser:
    """A press does not make a model's choice the desk's, which could reach any tool."""
    return "claude" if engine == "desk" and not conversation.desk.intent_of(request) else engine


def _is_unsteered(matter: Matter, request: Request) -> bool:
    """The loop reads the matter's history, even where the router was not shown it."""
    return request.sure and not matter.outside_text


def _noted(matter: Matter, receipt: Receipt) -> Receipt:
    if not matter.wait:
        matter.stop_waiting()
    matter.title = receipt.title or matter.title
    if receipt.outcome == "waiting":
        matter.outcome = "open" if receipt.awaits or receipt.offers else "running"
    elif receipt.ticket and receipt.outcome == "done":
        matter.ticket, matter.sent, matter.shown = receipt.ticket, len(matter.words), []
        matter.outcome = "handed_off"
    elif receipt.text and not (receipt.outside_text or receipt.quiet):
        matter.shown.append(receipt.for_agent or receipt.text)
        matter.outcome = "done" if receipt.outcome in ("done", "checked") else matter.outcome
    return receipt


def _fields(conversation: Conversation, call: ToolCall) -> tuple[FormField, ...]:
    intent = conversation.desk.intent_of(Request(route="action", target=call.name, text=""))
    return (intent and intent.fields) or ()
