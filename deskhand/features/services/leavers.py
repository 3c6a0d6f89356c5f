"""The end of somebody's sign-in."""

from contextlib import suppress

from deskhand.domain.errors import DeskhandError, OutcomeUnknownError, RefusedError
from deskhand.domain.receipts import Receipt
from deskhand.tools.tool import Args, Change, Context, tool


@tool(
    Args,
    needs=("directory",),
    offered=False,
    writes=True,
    in_services=True,
    for_others=True,
    requires="hr",
)
def suspend_account(args: Args, context: Context) -> Receipt | Change:
    """Suspend the person's sign-in and end their sessions. A privileged one goes to a person."""
    directory, person = context.port(context.services.connectors.directory), context.subject
    about = {"name": person.name, "system": directory.name}
    administers = "admin" in context.config.roles_of(person)
    if administers or directory.recovery(person).privileged is not False:
        return context.for_a_person("leaver.by_hand", "recovery.reason_privileged", **about)

    def apply() -> Receipt:
        try:
            directory.suspend(person)
        except RefusedError as refusal:
            with suppress(DeskhandError):
                directory.end_sessions(person)
            return context.for_a_person("leaver.by_hand", "service.why", why=refusal, **about)
        try:
            directory.end_sessions(person)
        except RefusedError as refusal:
            return context.for_a_person("leaver.signed_in", "leaver.end_them", why=refusal, **about)
        except DeskhandError as error:
            raise OutcomeUnknownError("It is suspended, but its sessions may go on.") from error
        return context.receipt("done", "leaver.suspended", **about)

    proposal = context.texts("leaver.proposal", **about)
    return Change(proposal, apply, repeatable=True, facts={"for": person.email})
