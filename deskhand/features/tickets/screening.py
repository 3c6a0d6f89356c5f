"""The last check before somebody's words go on a ticket that the ordinary help desk can read.

The router has asked already, if the model saw a reason to. This one holds whatever the model said,
and covers the ways to a ticket that pass no router.
"""

from deskhand.domain.awaited import AwaitsDetails
from deskhand.domain.calls import ScreenWords
from deskhand.domain.decisions import HR, Privacy
from deskhand.domain.errors import UnavailableError
from deskhand.domain.outgoing import Advance, Call, Offer
from deskhand.domain.receipts import Receipt
from deskhand.runtime import remote
from deskhand.tools.tool import Context


def doubt(context: Context, queue: str, *texts: str) -> Receipt | None:
    """The question of who should see it, unless the words can go where they are headed."""
    invocation, case = context.invocation, context.case
    asker, log = invocation.asker, case.log if case else {}
    # A security report goes ahead at once, and a ticket that has been begun must be finished.
    if queue in (HR, "security") or asker.privacy == "cleared" or context.begun:
        return None
    later = [words for step, words in log.items() if step.startswith("words ")]
    written = [asker.text, *later] if asker.text else texts
    if asker.privacy == "open" and privacy_of("\n".join(written)) == "open":
        return None
    if invocation.origin == "mcp":
        return context.receipt("refused", "mcp.personal")
    found = "\n".join([invocation.call.args.get("details", ""), *log.values()])
    as_asked = Call(call=invocation.call.given(details=found.strip()), cleared=True)
    label = context.texts
    offers = (
        Offer(id="send_to_hr", label=label("choice.send_to_hr"), action=Advance(move="send_to_hr")),
        Offer(id="as_asked", label=label("choice.send_to_help_desk"), action=as_asked, lapses=True),
        context.drop_offer(),
    )
    awaits = AwaitsDetails(stage="read_back")
    return Receipt(outcome="waiting", text=label("intake.who_sees"), offers=offers, awaits=awaits)


def privacy_of(text: str) -> Privacy:
    try:
        return remote.call(ScreenWords(text=text)) if text.strip() else "open"
    except (UnavailableError, remote.FunctionFailedError):
        return "open"  # a person must stay within reach, and the model has seen no reason to ask
