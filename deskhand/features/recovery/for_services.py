"""The recoveries that services make. Each needs a code, whatever a service's file says."""

from contextlib import suppress
from typing import Any

from deskhand.domain.errors import DeskhandError
from deskhand.domain.people import Recovery
from deskhand.domain.receipts import Receipt
from deskhand.features.access.apps import app_called, has_catalog
from deskhand.features.access.entitlements import AppName
from deskhand.features.recovery import resets
from deskhand.features.recovery.tools import hint_at, needs_person, recovery_of, refusal_of
from deskhand.ports.connectors import holds_disk_keys, unlocks_apps
from deskhand.tools import effects
from deskhand.tools.tool import Args, Change, Context, amend, tool

_TRAITS: dict[str, Any] = {"offered": False, "writes": True, "in_services": True}


@tool(Args, needs=("directory", "mail"), requires="code_and_manager", **_TRAITS)
def reset_second_factor(args: Args, context: Context) -> Receipt | Change:
    """Remove every second factor of the requester's, so that they enrol again."""
    connectors, person = context.services.connectors, context.person
    directory, mail = context.port(connectors.directory), context.port(connectors.mail)
    addresses = [person.email]
    if not effects.earlier(context):  # a reset that is half done has removed the phone already
        recovery = _recovery_without_password(context)
        if refusal := refusal_of(recovery, context, "factor"):
            return amend(refusal, goes_on_as="request")
        addresses.append(context.port(recovery.email))

    def apply() -> Receipt:
        if not resets.claim(context, "factor"):
            return needs_person(context, "both_resets")
        subject, text = (
            context.texts(f"factor.{k}", name=person.name) for k in ("subject", "mail")
        )
        for address in addresses:
            with suppress(DeskhandError):  # the manager has vouched for them, so it goes ahead
                mail.send(address, subject, text)
        if left := directory.reset_factors(person):
            return context.for_a_person("factor.partly", "factor.left", kinds=", ".join(left))
        return context.receipt("done", "factor.reset", system=directory.name)

    return Change(context.texts("factor.proposal"), apply, repeatable=True)


@tool(Args, needs=("directory", "mail"), may_use=("devices",), requires="code", **_TRAITS)
def send_disk_key(args: Args, context: Context) -> Receipt | Change:
    """Mail the BitLocker keys of the requester's own computers to their recovery address."""
    connectors, texts = context.services.connectors, context.texts
    recovery = _recovery_without_password(context)
    if refusal := refusal_of(recovery, context):
        return amend(refusal, goes_on_as="request")
    if not holds_disk_keys(devices := connectors.devices):
        return context.for_a_person("disk_key.by_hand")
    address = context.port(recovery.email)
    if not (keys := devices.disk_keys(context.person)):
        return context.for_a_person("disk_key.none")

    def apply() -> Receipt:
        lines = [
            texts("disk_key.line", device=key.device, id=key.id, secret=secret.get_secret_value())
            for key in keys
            if (secret := devices.reveal(key))
        ]
        body = texts("disk_key.mail", keys="\n\n".join(lines))
        context.port(connectors.mail).send(address, texts("disk_key.subject"), body)
        return context.receipt("done", "disk_key.sent", to=hint_at(address), system=devices.name)

    named = ", ".join(dict.fromkeys(key.device for key in keys))
    return Change(texts("disk_key.proposal"), apply, facts={"devices": named})


@tool(
    AppName,
    needs=("directory",),
    may_use=("app_access",),
    applies=has_catalog,
    requires="code",
    **_TRAITS,
)
def unlock_app_account(args: AppName, context: Context) -> Receipt | Change:
    """Unlock the requester's account in a catalog app that has its own sign-in."""
    app, person = app_called(args.app, context.config), context.person
    if not app or not app.own_sign_in:
        return context.receipt("refused", "access.catalog_changed", app=args.app)
    if not unlocks_apps(system := context.services.connectors.app_access):
        return context.for_a_person("app_account.by_hand", "app_account.unlock", app=app.name)
    if recovery_of(context).privileged is not False:
        return amend(needs_person(context, "privileged"), goes_on_as="request")

    def apply() -> Receipt:
        system.unlock_app(person, app.name)
        return context.receipt("done", "app_account.unlocked", app=app.name, system=system.name)

    proposal = context.texts("app_account.proposal", app=app.name)
    return Change(proposal, apply, repeatable=True, facts={"app": app.name})


def _recovery_without_password(context: Context) -> Recovery:
    """The password stays as it is, so it does not matter which system owns it."""
    return recovery_of(context).model_copy(update={"resettable": True})
