"""Account recovery, on the assumption that the chat login is stolen. No model can call these."""

from deskhand.domain.errors import DeskhandError, OutcomeUnknownError
from deskhand.domain.people import Recovery
from deskhand.domain.receipts import Receipt
from deskhand.features.recovery import resets
from deskhand.runtime import events
from deskhand.tools.tool import Args, Change, Context, amend, tool


@tool(Args, needs=("directory", "mail"), offered=False, writes=True)
def announce_recovery(args: Args, context: Context) -> Change:
    """Tell the account's owner, at work and at their recovery address, of this attempt."""
    mail, person = context.port(context.services.connectors.mail), context.person
    recipients = filter(None, [recovery_of(context).email, person.email])
    events.emit("RECOVERY_STARTED")

    def apply() -> Receipt:
        subject = context.texts("recovery.attempt_subject")
        for sent, address in enumerate(recipients):
            try:
                mail.send(address, subject, context.texts("recovery.attempt", name=person.name))
            except DeskhandError as error:
                if sent:
                    raise OutcomeUnknownError("Only one of the two mails was sent.") from error
                raise
        return context.receipt("done", "recovery.announced")

    return Change(context.texts("recovery.announce_proposal"), apply)


@tool(Args, needs=("directory", "mail"), offered=False)
def check_recovery(args: Args, context: Context) -> Receipt:
    """Whether this account may be recovered without a person."""
    if refusal := refusal_of(recovery_of(context), context):
        return refusal
    locked = context.person.status == "locked"
    return amend(context.receipt("checked", "recovery.eligible"), facts={"locked": locked})


@tool(Args, needs=("directory", "mail"), offered=False, writes=True, requires="verified")
def unlock_account(args: Args, context: Context) -> Receipt | Change:
    """Unlock the account and keep its password."""
    directory, recovery = context.port(context.services.connectors.directory), recovery_of(context)
    if refusal := refusal_of(recovery, context):
        return refusal
    status = context.person.status
    if status == "password_expired" or not recovery.unlockable:
        key = "recovery.expired" if status == "password_expired" else "recovery.lock_ends_itself"
        receipt = context.receipt("checked", key, system=directory.name)
        return amend(receipt, offers=(context.person_offer(),))

    def apply() -> Receipt:
        directory.unlock(context.person)  # an active account can be blocked on new devices
        key = "recovery.unlocked" if status == "locked" else "recovery.no_lock_left"
        return context.receipt("done", key, system=directory.name)

    return Change(context.texts("recovery.unlock_proposal"), apply, repeatable=True)


@tool(Args, needs=("directory", "mail"), offered=False, writes=True, requires="verified")
def reset_password(args: Args, context: Context) -> Receipt | Change:
    """End their password and sessions, and mail the way back in to their recovery address."""
    directory = context.port(context.services.connectors.directory)
    mail, recovery = context.port(context.services.connectors.mail), recovery_of(context)
    if refusal := refusal_of(recovery, context, "password"):
        return refusal
    address = context.port(recovery.email)

    def apply() -> Receipt:
        if not resets.claim(context, "password"):
            return needs_person(context, "both_resets")
        secret = directory.issue_reset(context.person)
        body = context.texts(f"recovery.{secret.kind}_mail", secret=secret.value.get_secret_value())
        try:
            mail.send(address, context.texts("recovery.reset_subject"), body)
        except DeskhandError as error:
            # The password is already void, so this is not a failure that changed nothing.
            raise OutcomeUnknownError("The reset was issued and may not have been sent.") from error
        sent = context.texts(
            f"recovery.{secret.kind}_sent", to=hint_at(address), system=directory.name
        )
        sessions = context.texts(f"recovery.{'signed_out' if secret.signed_out else 'signed_in'}")
        return Receipt(outcome="done", text=f"{sent} {sessions}")

    return Change(context.texts("recovery.reset_proposal"), apply)


def recovery_of(context: Context) -> Recovery:
    return context.port(context.services.connectors.directory).recovery(context.person)


def refusal_of(
    recovery: Recovery, context: Context, reset: resets.ResetKind | None = None
) -> Receipt | None:
    days = context.config.policy.recovery.contact_settles_days
    obstacles = {
        "privileged": recovery.privileged is not False,
        "no_contact": not recovery.phone or recovery.email in (None, context.person.email),
        "contact_changed": not recovery.settled_for(days),
        "owned_elsewhere": not recovery.resettable,
        "both_resets": reset and resets.follows_other(context, reset),
    }
    reason = next((name for name, applies in obstacles.items() if applies), None)
    return needs_person(context, reason) if reason else None


def needs_person(context: Context, reason: str) -> Receipt:
    # The reason goes on the ticket. In the chat it would tell a thief what they hold.
    text = context.texts("recovery.needs_person")
    for_agent = context.texts(f"recovery.reason_{reason}")
    return Receipt(outcome="refused", text=text, for_agent=for_agent, facts={"reason": reason})


def hint_at(address: str) -> str:
    """Enough for its owner to know the mailbox, and too little for a thief."""
    return f"{address[0]}…@{address.partition('@')[2]}"
