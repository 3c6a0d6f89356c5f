"""Whether a reason meets an app's justification standard. A verdict is all that comes back."""

from deskhand.config.access import App
from deskhand.domain.decisions import Justification
from deskhand.domain.errors import ModelRefusedError
from deskhand.domain.inbound import digest
from deskhand.store.table import DAY, Key, Record, in_seconds
from deskhand.tools.tool import Context


class AcceptedReason(Record):
    """Kept so that a confirmation or a redelivery does not have the same reason judged again."""


def is_enough(reason: str, app: App, context: Context) -> bool:
    table, email = context.services.table, context.person.email
    key = Key(f"reason#{digest(email, app.name, app.justification, reason)}")
    if table.get(AcceptedReason, key):
        return True
    if enough := _judge(reason, app, context):
        table.put(key, AcceptedReason(owner=email, expires=in_seconds(14 * DAY)))
    return enough


def _judge(reason: str, app: App, context: Context) -> bool:
    asked = Justification(app=app.name, standard=app.justification, reason=reason)
    try:
        return context.model.judge(asked)
    except ModelRefusedError:
        return False
