"""Makes a change at most once, with an audit record written before it."""

import time
from typing import Any, Literal

from deskhand.domain.base import Frozen
from deskhand.domain.errors import DeskhandError, OutcomeUnknownError, RefusedError
from deskhand.domain.receipts import Receipt
from deskhand.runtime import events
from deskhand.store.table import DAY, Key, Record, Table, in_seconds
from deskhand.store.timers import Timers
from deskhand.tools.tool import Change, Context, Invocation, amend

_LOOK_AGAIN_AFTER = 60
_LOOKS = 10  # a ticket system's search can lag minutes behind a create
_PICKED_UP_AFTER = 1200  # by then the queue and Step Functions have run out of retries


class Effect(Record):
    looks: int = 0
    picked_up_at: float = 0  # when its `Begun` timer is due
    repeatable: str = ""  # the proposal, if a look at the system is enough to show it done
    receipt: Receipt | None = None  # None: begun, and not known to have finished


class Audit(Record):
    at: float
    request_id: str
    tool: str
    asked_by: str
    channel: str
    chosen_by: str
    verified_by: Literal["chat sign-in", "chat sign-in and one-time code"]
    confirmed: bool
    approved_by: str
    outcome: str = "begun"
    changed: dict[str, str | bool | float] = {}


class Begun(Frozen):
    """A timer that finishes an effect whose caller has died for the last time."""

    begun: Invocation

    def abandoned(self, table: Table) -> bool:
        effect = table.get(Effect, effect_key(self.begun.id))
        return bool(effect and not effect.receipt)


def effect_key(invocation_id: str) -> Key:
    return Key(f"effect#{invocation_id}")


def earlier(context: Context) -> Effect | None:
    return context.services.table.get(Effect, effect_key(context.invocation.id))


def apply_once(context: Context, change: Change) -> Receipt:
    table = context.services.table
    invocation, due = context.invocation, time.time() + _PICKED_UP_AFTER
    repeatable = change.proposal if change.repeatable else ""
    effect = _new_effect(context, picked_up_at=due, repeatable=repeatable)

    def begin() -> bool:
        table.first(_audit_key(context), _audit(context, change))  # with no record, no effect
        Timers(table, "tools").set(invocation.id, due, Begun(begun=invocation), effect.owner)
        return table.save(effect_key(context.invocation.id), effect)

    if table.together(begin):
        return _apply(context, effect, change)
    rival = earlier(context) or effect
    return rival.receipt or resume(context, rival, change)


def resume(context: Context, effect: Effect, change: Change) -> Receipt:
    """Pick up a change that was begun. Only a repeatable one is ever sent again."""
    if change.repeatable:
        return _apply(context, effect, change, again=True)
    if not change.reconcile:
        return _give_up(context, effect, change.proposal)
    receipt = change.reconcile()
    return finish(context, effect, receipt) if receipt else _look_again(context, effect)


def nothing_to_change(context: Context, receipt: Receipt) -> Receipt:
    """A look found nothing to change, which may be because another try of this call changed it."""
    if not (effect := earlier(context)):
        return receipt
    if effect.receipt:
        return effect.receipt
    if effect.repeatable and receipt.outcome == "checked" and receipt.text:
        text = context.texts("tool.done_after_all", proposal=effect.repeatable)
        receipt = amend(receipt, outcome="done", text=text, offers=())
    return finish(context, effect, receipt)


def interrupted(context: Context, error: DeskhandError, *, writes: bool) -> Receipt:
    """The receipt when a look failed. If a change was begun, its outcome is still unknown."""
    receipt = _failure(context, error)
    if not writes:
        return receipt
    # Once somebody may have heard "nothing was changed", no retry may change anything.
    failed = _new_effect(context, receipt=receipt)
    effect = context.services.table.first(effect_key(context.invocation.id), failed)
    return effect.receipt or _look_again(context, effect)


def finish(context: Context, effect: Effect, receipt: Receipt) -> Receipt:
    """When two tries overlap, the one that knows the change was made has the last word."""

    def record(audit: Audit) -> None:
        if audit.outcome != "done":
            audit.outcome = receipt.outcome
            audit.changed.pop("unconfirmed", None)
            audit.changed.update(receipt.facts)

    def conclude(effect: Effect) -> None:
        if not effect.receipt or effect.receipt.outcome != "done":
            effect.receipt = receipt

    def store() -> Effect:
        table.change(Audit, _audit_key(context), record)
        stored = table.change(Effect, effect_key(context.invocation.id), conclude) or effect
        Timers(table, "tools").cancel(context.invocation.id, stored.picked_up_at)
        return stored

    table = context.services.table
    return table.together(store).receipt or receipt


def _new_effect(context: Context, **fields: Any) -> Effect:
    return Effect(owner=context.person.email, expires=context.services.kept_until, **fields)


def _apply(context: Context, effect: Effect, change: Change, *, again: bool = False) -> Receipt:
    try:
        receipt = change.apply()
    except OutcomeUnknownError:
        if change.reconcile or change.repeatable:
            return _look_again(context, effect)
        return _give_up(context, effect, change.proposal)
    except DeskhandError as error:
        if again:  # this try changed nothing, but the one before may have
            return _look_again(context, effect)
        receipt = _failure(context, error)
    return finish(context, effect, receipt)


def _look_again(context: Context, effect: Effect) -> Receipt:
    if effect.looks >= _LOOKS:
        return _give_up(context, effect, context.texts("tool.finish_request"))
    effect.looks += 1
    again = context.invocation.model_copy(update={"look": effect.looks})
    context.later(time.time() + _LOOK_AGAIN_AFTER, again)
    context.services.table.save(effect_key(context.invocation.id), effect)
    return context.receipt("confirming", "tool.confirming")


def _give_up(context: Context, effect: Effect, proposal: str) -> Receipt:
    invocation = context.invocation
    events.emit("EFFECT_UNCONFIRMED", tool=invocation.call.name)
    alert = context.texts(
        "tool.unconfirmed_alert",
        tool=invocation.call.name,
        email=context.person.email,
        request_id=invocation.request_id,
    )
    context.services.outbox.alert_contact(f"{invocation.id}:lost", alert, invocation.asker.address)
    receipt = context.receipt("failed", "tool.unconfirmed", proposal=proposal)
    return finish(context, effect, receipt.model_copy(update={"facts": {"unconfirmed": True}}))


def _failure(context: Context, error: DeskhandError) -> Receipt:
    events.emit("CONNECTOR_FAILED", tool=context.invocation.call.name, error=type(error).__name__)
    key = "tool.refused" if isinstance(error, RefusedError) else "tool.unavailable"
    return context.receipt("failed", key)


def _audit(context: Context, change: Change) -> Audit:
    case, invocation = context.case, context.invocation
    return Audit(
        at=time.time(),
        request_id=invocation.request_id,
        tool=invocation.call.name,
        asked_by=context.person.email,
        channel=invocation.asker.address.channel,
        chosen_by=f"workflow {case.name}" if case else invocation.origin,
        verified_by="chat sign-in and one-time code" if case and case.verified else "chat sign-in",
        confirmed=case.confirmed if case else invocation.pressed,
        approved_by=", ".join(case.approvers or [case.approved_by]) if case else "",
        changed=change.facts,
        owner=context.person.email,
        expires=in_seconds(context.config.retention.audit_days * DAY),
    )


def _audit_key(context: Context) -> Key:
    return Key(f"audit#{context.invocation.id}")
