"""Catalog apps that a service gives to somebody, or takes away again, by the catalog's rules."""

from dataclasses import replace
from typing import Any

from deskhand.domain.receipts import Receipt
from deskhand.features.access import grants
from deskhand.features.access.apps import app_called, has_catalog
from deskhand.features.access.entitlements import AppName
from deskhand.features.access.tools import stamps_for
from deskhand.tools.tool import Change, Context, amend, tool

_TRAITS: dict[str, Any] = {
    "needs": ("directory",),
    "may_use": ("app_access",),
    "applies": has_catalog,
    "offered": False,
    "writes": True,
    "in_services": True,
    "for_others": True,
}


@tool(AppName, **_TRAITS)
def give_app(args: AppName, context: Context) -> Receipt | Change:
    """Give the person a catalog app. One that needs an approval is refused without one."""
    person, case = context.services.employee(context.subject.email), context.case
    if not (app := app_called(args.app, context.config)):
        return context.receipt("refused", "access.catalog_changed", app=args.app)
    if app.needs_approval and case and not case.approvers:
        return context.receipt("refused", "tool.no_proof")
    theirs, about = replace(context, person=person), {"name": person.name, "app": app.name}
    now, wanted = grants.standing(theirs, app), grants.Wanted(app=app.name)
    # Why is between the desk and them: it could be a revocation, or training not done.
    if now.state in ("revoked", "lapsed") or isinstance(stamps := stamps_for(app, theirs), Receipt):
        return context.receipt("refused", "access.they_must_ask", **about)
    if grants.already_covered(theirs, app, wanted, now):
        return context.receipt("checked", "access.they_have", **about)
    if not app.group:
        known = f"{stamps.entity}\n{stamps.training}".strip()
        return context.for_a_person("access.by_hand", "service.why", why=known, **about)
    if context.services.is_stopped("grant_access"):
        return context.receipt("failed", "tool.stopped")
    change = grants.granting(theirs, app, app.group, wanted)
    system = context.port(context.services.connectors.directory).name

    def apply() -> Receipt:
        text = context.texts("access.given", system=system, **about)
        return amend(change.apply(), text=text, offers=())

    proposal = context.texts("access.give_proposal", **about)
    return replace(
        change, proposal=proposal, apply=apply, facts=change.facts | {"for": person.email}
    )


@tool(AppName, **_TRAITS)
def take_app(args: AppName, context: Context) -> Receipt | Change:
    """Take the person out of a catalog app's group."""
    directory = context.port(context.services.connectors.directory)
    person, app = directory.find(context.subject.email), app_called(args.app, context.config)
    about = {"name": context.subject.name, "app": args.app, "system": directory.name}
    if not app or not (group := app.group):
        return context.for_a_person("access.by_hand", **about)
    if not person or not person.is_in(group):
        return context.receipt("checked", "access.they_lack", **about)

    def apply() -> Receipt:
        directory.remove_from_group(person, group)
        context.services.table.delete(grants.grant_key(person, group))
        return context.receipt("done", "access.taken", **about)

    facts: dict[str, str | bool | float] = {"app": app.name, "group": group, "for": person.email}
    return Change(
        context.texts("access.take_proposal", **about), apply, repeatable=True, facts=facts
    )
