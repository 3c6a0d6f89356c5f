"""The end of timed access. Timers name the group, so a change of catalog cannot strand them."""

import time
from contextlib import suppress
from math import ceil

from deskhand.domain.errors import (
    DeskhandError,
    OutcomeUnknownError,
    RefusedError,
    UnavailableError,
)
from deskhand.domain.outgoing import Offer
from deskhand.domain.people import Employee
from deskhand.domain.receipts import Receipt
from deskhand.features.access import durations, grants
from deskhand.features.access.grants import Grant
from deskhand.store.table import DAY, in_seconds
from deskhand.tools.tool import Args, Change, Context, amend, tool

_SILENCE = Receipt(outcome="checked", text="")


class NotRevokedError(Exception):
    """Not a `DeskhandError`, which the gate would record as final: the timer must stay."""


class TimedGrant(Args):
    group: str
    grant: str


@tool(TimedGrant, needs=("directory",), offered=False, unstoppable=True)
def warn_of_expiry(args: TimedGrant, context: Context) -> Receipt:
    """Say that timed access is about to end, and offer to ask for more."""
    grant = _current(args, context)
    if not grant or not grant.until or grant.until < time.time():
        return _SILENCE
    try:
        with suppress(UnavailableError):
            context.services.employee(context.person.email)
    except RefusedError:
        return _SILENCE
    until = context.moment(grant.until)
    receipt = context.receipt("checked", "access.ending", app=grant.wanted.app, until=until)
    return amend(receipt, offers=(_ask_again(context, grant, extend=True),))


@tool(TimedGrant, needs=("directory",), offered=False, writes=True, unstoppable=True)
def revoke_access(args: TimedGrant, context: Context) -> Receipt | Change:
    """Take timed access away, and keep trying until the directory shows that it is gone."""
    if not (grant := _current(args, context)):
        return _SILENCE
    app = grant.wanted.app

    def apply() -> Receipt:
        try:
            person = _remove(context, args.group)
            if not (person and grants.is_member(person, args.group)):
                return _ended(context, args.group, grant, person)
        except DeskhandError as error:
            raise _alarm(context, args.group, app) from error
        if not context.invocation.look:
            raise OutcomeUnknownError("A directory can take a moment to show a change.")
        raise _alarm(context, args.group, app)

    proposal = context.texts("access.revoke_proposal", app=app)
    return Change(proposal, apply, repeatable=True, facts={"app": app, "group": args.group})


def _current(args: TimedGrant, context: Context) -> Grant | None:
    grant = grants.latest(context, args.group)
    return grant if grant and grant.id == args.grant else None


def _remove(context: Context, group: str) -> Employee | None:
    """The person as the directory has them afterwards."""
    directory, email = context.port(context.services.connectors.directory), context.person.email
    try:
        directory.remove_from_group(context.person, group)
    except RefusedError:
        # An administrator may have removed them by hand, or deleted the account or the group.
        person = directory.find(email)
        if person and grants.is_member(person, group):
            raise
        if not person:
            _alert(context, "access.account_gone_alert", group=group)
        return person
    return directory.find(email)


def _ended(context: Context, group: str, grant: Grant, person: Employee | None) -> Receipt:
    services, app = context.services, grant.wanted.app

    def end(stored: Grant) -> None:
        if stored.id == grant.id:
            stored.ended = True
            stored.expires = in_seconds(context.config.retention.audit_days * DAY)

    stands = services.table.change(Grant, grants.grant_key(context.person, group), end)
    if stands and stands.id != grant.id:  # it was extended while we were taking it away
        context.port(services.connectors.directory).add_to_group(context.person, group)
        return _SILENCE
    if not person:
        return amend(_SILENCE, facts={"account_gone": True})
    text = context.texts("access.ended", app=app) if person.employed else ""
    return Receipt(outcome="done", text=text, offers=(_ask_again(context, grant, extend=False),))


def _ask_again(context: Context, grant: Grant, *, extend: bool) -> Offer:
    wanted = grant.wanted
    minutes = ceil(wanted.hours / 24) * 24 * 60 if wanted.until else round(wanted.hours * 60)
    key = "access.more_button" if extend else "access.again_button"
    return context.offer(
        context.texts(key, time=durations.spoken(minutes / 60, context.texts)),
        "request_access",
        app=wanted.app,
        reason=wanted.reason,
        until=f"PT{minutes}M",
        extend=extend,
    )


def _alarm(context: Context, group: str, app: str) -> NotRevokedError:
    _alert(context, "access.not_revoked_alert", group=group, app=app)
    return NotRevokedError()


def _alert(context: Context, key: str, **values: str) -> None:
    """Once a day, however often it is tried."""
    invocation = context.invocation
    text = context.texts(key, email=context.person.email, **values)
    about = f"{invocation.id}:{key}:{int(time.time() // DAY)}"
    context.services.outbox.alert_contact(about, text, invocation.asker.address)
