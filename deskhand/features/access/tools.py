"""Access requests. The catalog, never the model, decides who approves and who fulfils."""

import time
from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from deskhand.config.access import App
from deskhand.config.schema import Config
from deskhand.config.texts import quoted
from deskhand.domain.decisions import Request, ToolCall
from deskhand.domain.forms import FormField, FormLine, Period
from deskhand.domain.outgoing import Offer, Serve
from deskhand.domain.receipts import Receipt
from deskhand.features.access import durations, grants, reasons
from deskhand.features.access import fulfilment as access_tickets
from deskhand.features.access.apps import (
    app_called,
    app_field,
    ask_which_app,
    has_catalog,
    not_in_catalog,
)
from deskhand.features.access.catalog import course_status
from deskhand.features.access.entitlements import restore_access
from deskhand.features.access.grants import Wanted
from deskhand.features.tickets.filing import insist_offer
from deskhand.features.tickets.progress import APPROVAL_WORKFLOW, awaited_approvals
from deskhand.features.tickets.sandbox_desk import start_automation
from deskhand.text.phrases import as_called
from deskhand.tools import effects
from deskhand.tools.tool import Args, Change, Context, amend, tool

_MAX_REASON = 2000
_USUAL_DAYS = (1, 7, 30)


def _unclear_if_unreadable(value: object, read: ValidatorFunctionWrapHandler) -> object:
    """Doubt never means "for ever"."""
    try:
        return read(value or "no_end")
    except ValidationError:
        return "unclear"


class AccessRequest(Args):
    app: str = Field(
        default="", max_length=9000, description="As the catalog names it, else as they did."
    )
    reason: str = Field(
        default="", max_length=30_000, description="Why, in their words. Empty if they gave none."
    )
    until: Annotated[Period, WrapValidator(_unclear_if_unreadable)] = Field(
        default="no_end",
        description="Only if they want it for a limited time: its last day as 2031-05-20, its "
        "length as P2D or PT3H, or 'unclear' if they did not say how long.",
    )
    extend: bool = Field(default=False, description="They want more time on timed access.")


def _fields(config: Config) -> tuple[FormField, ...]:
    more = tuple(config.texts.words("access_extend"))
    return (
        *app_field(config),
        FormField(name="until", kind="period", about="Only if they want it for a limited time"),
        FormField(
            name="extend", kind="choice", choices={"true": more}, about="If they want longer"
        ),
        FormField(name="reason", kind="text", about="What they need it for, if they have said"),
    )


@dataclass(frozen=True)
class _Stamps:
    """What code has established, for whoever approves or fulfils."""

    entity: str
    training: str = ""
    caveat: str = ""  # for the requester


@tool(
    AccessRequest,
    needs=("directory",),
    may_use=("tickets", "app_access"),
    applies=has_catalog,
    writes=True,
    own_account=True,
    fields=_fields,
    afterwards=start_automation,
)
def request_access(args: AccessRequest, context: Context) -> Receipt | Change:
    """Request an app for the requester. It asks them for whatever is missing, and checks their
    training and present access itself. The catalog: {catalog}."""
    invocation = context.invocation
    unnamed = "app" not in invocation.call.args and (args.extend or args.until != "no_end")
    if not (name := grants.only_timed_app(context) if unnamed else args.app):
        return ask_which_app(context, "access.which")
    if not (app := app_called(name, context.config)):
        return not_in_catalog(context, "access.unknown", "request")
    named = invocation.model_copy(update={"call": invocation.call.given(app=app.name)})
    result = _request(args, app, replace(context, invocation=named))
    title = context.texts("access.title", app=app.name)
    if isinstance(result, Receipt):
        return amend(result, title=title)
    return replace(result, title=title, chosen={"app": app.name} if unnamed else {})


def _request(args: AccessRequest, app: App, context: Context) -> Receipt | Change:
    now = grants.standing(context, app)
    if now.state == "revoked":
        return context.receipt("refused", "access.revoked", app=app.name)
    if now.state == "lapsed" and context.config.policy.app_access:
        restoring = _stopped(context, "enable_tool_access") or restore_access(context, app, now)
        return replace(restoring, renews=False) if isinstance(restoring, Change) else restoring
    wanted = _wanted(args, app, context)
    if covered := grants.already_covered(context, app, wanted or Wanted(app=app.name), now):
        return covered
    if isinstance(stamps := stamps_for(app, context), Receipt):
        return stamps
    if not wanted:
        return _ask_how_long(app, context)
    if obstacle := _repeat(app, stamps, context) or _lacks_reason(wanted, app, context):
        return obstacle
    change = _fulfilment(app, wanted, stamps, context, again=context.invocation.insist)
    if isinstance(change, Receipt):
        return change
    return _as_form(_with_caveat(change, stamps.caveat), wanted, context)


@tool(Args, needs=("directory",), offered=False, writes=True, requires="approved")
def grant_access(args: Args, context: Context) -> Receipt | Change:
    """Give exactly what the approver was asked about: the call proposed on the case."""
    proposed = context.case.proposed if context.case else None
    if not proposed or proposed.name != grant_access.name:
        return context.receipt("refused", "tool.no_proof")
    wanted = Wanted.model_validate(proposed.args)
    # Days may have passed since it was asked for.
    app = app_called(wanted.app, context.config)
    if not app or not app.group:
        return context.receipt("refused", "access.catalog_changed", app=wanted.app)
    now = grants.standing(context, app)
    if now.state == "revoked":
        return context.receipt("refused", "access.revoked", app=app.name)
    if wanted.until and wanted.until < time.time():
        return context.receipt("refused", "access.too_late", app=app.name)
    covered = grants.already_covered(context, app, wanted, now)
    return covered or grants.granting(context, app, app.group, wanted)


def _wanted(args: AccessRequest, app: App, context: Context) -> Wanted | None:
    """None if they want it for a time, and we cannot tell how long."""
    before, zone = grants.latest(context, app.group), context.config.company.zone_of(context.person)
    timed = before.wanted if before and before.running_until else None
    reason, until = args.reason[-_MAX_REASON:] or (timed.reason if timed else ""), args.until
    if timed and args.extend and not args.reason and "until" not in context.invocation.call.args:
        return None
    if until == "no_end":
        return Wanted(app=app.name, reason=reason)
    if isinstance(until, str) or not (hours := durations.hours_until(until, zone)):
        return None
    if isinstance(until, date):
        return Wanted(app=app.name, reason=reason, hours=hours, until=durations.end_of(until, zone))
    return Wanted(app=app.name, reason=reason, hours=hours, extend=args.extend and bool(timed))


def _ask_how_long(app: App, context: Context) -> Receipt:
    texts = context.texts
    lengths = [
        context.refill(f"days{days}", durations.spoken(days * 24, texts), until=f"P{days}D")
        for days in _USUAL_DAYS
    ]
    for_good = context.refill("no_end", texts("access.no_end_button"), until="no_end")
    return context.ask("until", texts("access.how_long", app=app.name), *lengths, for_good)


def _as_form(change: Change, wanted: Wanted, context: Context) -> Change:
    texts, call = context.texts, context.invocation.call
    end = texts("choice.other_end" if wanted.hours else "choice.set_end")
    aliases = next((a.aliases for a in context.config.access.apps if a.name == wanted.app), ())
    lines = [
        FormLine(
            label=texts("form.app"),
            value=as_called(wanted.app, aliases, context.invocation.asker.text),
            button=texts("choice.other_app"),
            blank={"app": ""},
        ),
        FormLine(label=texts("form.for"), value=texts("form.you", name=context.person.name)),
        FormLine(
            label=texts("form.until"),
            value=grants.ending(context, wanted),
            button=end,
            blank={"until": "unclear"},
        ),
    ]
    lines += [FormLine(label=texts("form.reason"), value=wanted.reason)] if wanted.reason else []
    other = Request(
        route="action", target=call.name, text="", args=call.args, sure=False, for_other=True
    )
    for_other = Offer(id="for_other", label=texts("choice.for_other"), action=Serve(request=other))
    button = texts("access.request_button", app=wanted.app)
    return replace(change, button=button, form=tuple(lines), corrections=(for_other,))


def stamps_for(app: App, context: Context) -> _Stamps | Receipt:
    settings, texts = context.config.access, context.texts
    domain = context.person.email.rpartition("@")[2]
    if settings.entities and domain not in settings.entities:
        return context.receipt("refused", "access.no_entity", domain=domain)
    entity = settings.entities.get(domain, "")
    if not (course := settings.course_for(app)):
        return _Stamps(entity)
    status = course_status(context, course.name)
    if status == "not_completed":
        return context.receipt(
            "refused", "access.training_needed", app=app.name, course=course.name, url=course.url
        )
    if status == "completed":
        return _Stamps(entity, texts("access.stamp_verified", course=course.name))
    caveat = texts("access.training_unconfirmed", course=course.name, url=course.url)
    return _Stamps(entity, texts("access.stamp_self_attested", course=course.name), caveat)


def _repeat(app: App, stamps: _Stamps, context: Context) -> Receipt | None:
    if context.invocation.insist or effects.earlier(context):
        return None
    if not app.group:
        return access_tickets.duplicate(context, app, stamps.entity)
    # This call's own case, which another try may have stored and failed to start, is no repeat.
    others = (c for c in awaited_approvals(context) if not c.id.endswith(context.invocation.id))
    awaited = any(case.values["app"] == app.name for case in others)
    return _already_asked(app.name, context) if awaited else None


def _already_asked(app: str, context: Context) -> Receipt:
    receipt = context.receipt("checked", "access.already_asked", app=app)
    return amend(receipt, offers=(insist_offer(context),))


def _lacks_reason(wanted: Wanted, app: App, context: Context) -> Receipt | None:
    if not wanted.reason and (app.flow == "manager" or app.justification):
        return context.ask("reason", context.texts("access.why", app=app.name))
    if app.justification and not reasons.is_enough(wanted.reason, app, context):
        asking = context.texts("access.say_more", app=app.name)
        return context.ask("reason", asking, context.person_offer(), keep=True)
    return None


def _fulfilment(
    app: App, wanted: Wanted, stamps: _Stamps, context: Context, *, again: bool
) -> Receipt | Change:
    texts = context.texts
    lines = [
        wanted.reason and f"{texts('access.stamp_reason')}\n{quoted(wanted.reason)}",
        stamps.entity and texts("access.stamp_entity", entity=stamps.entity),
        stamps.training,
    ]
    details = "\n".join(filter(None, lines))
    if not app.group:
        return access_tickets.filing(context, app, wanted, stamps.entity, details)
    if wanted.hours and not context.config.access.timed:
        return context.receipt("refused", "access.no_time_limits", app=app.name)
    if stopped := _stopped(context, grant_access.name):
        return stopped
    if app.flow == "manager":
        context.port(context.services.connectors.directory).check_group(app.group)
        subject = context.invocation.id if again else app.name
        return _stopped(context, APPROVAL_WORKFLOW) or _approval(wanted, subject, details, context)
    change = grants.granting(context, app, app.group, wanted)
    return replace(
        change, facts={**change.facts, "entity": stamps.entity, "training": stamps.training}
    )


def _approval(wanted: Wanted, subject: str, details: str, context: Context) -> Change:
    invocation, what = context.invocation, grants.described(context, wanted)
    title = context.texts("access.title", app=wanted.app)

    def start() -> Receipt:
        _, joined = context.services.cases.start(
            invocation.id,
            APPROVAL_WORKFLOW,
            invocation.asker,
            subject=subject,
            proposed=ToolCall(name=grant_access.name, args=wanted.model_dump()),
            values={"app": wanted.app, "title": title, "what": what, "details": details},
        )
        if joined:
            return _already_asked(wanted.app, context)
        return context.receipt("waiting", "access.needs_approval", what=what)

    proposal = context.texts("access.approval_proposal", what=what)
    return Change(proposal, start, repeatable=True, facts={"app": wanted.app})


def _with_caveat(change: Change, caveat: str) -> Change:
    def apply() -> Receipt:
        receipt = change.apply()
        return amend(receipt, text=f"{receipt.text} {caveat}".strip())

    return replace(change, apply=apply)


def _stopped(context: Context, name: str) -> Receipt | None:
    """A switch that stops a tool also stops the same change made from here."""
    stopped = context.services.is_stopped(name)
    return context.receipt("failed", "tool.stopped") if stopped else None
