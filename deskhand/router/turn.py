"""One item from a conversation's queue: decide once, then deliver until it is delivered."""

import time

from deskhand.domain.errors import RefusedError, UnavailableError
from deskhand.domain.inbound import Pressed, Said
from deskhand.domain.outgoing import Forwarded, Note, Pause, Queued, Settled, saying
from deskhand.router import delivery, listening, masked, presses, serving
from deskhand.router.conversation import Conversation, Replies
from deskhand.router.desk import Desk
from deskhand.router.matters import Matters
from deskhand.runtime import events
from deskhand.runtime.services import Services
from deskhand.runtime.topology import MAX_RECEIVES
from deskhand.store import ledger
from deskhand.store.outbox import PERSON
from deskhand.store.table import Key
from deskhand.store.threads import Thread, Turn, thread_key, turn_key

type Item = Said | Pressed | Note | Settled | Forwarded | Pause

ATTEMPTS = 3  # to work out a reply; after these the person is told that we could not
_READ_AHEAD = 10  # of a wait's posts, which grow with each reminder


def take(desk: Desk, item: Item, attempt: int = 1) -> None:
    try:
        _take(desk, item, attempt)
    except Exception:
        if attempt >= MAX_RECEIVES:
            _abandon(desk, item)
        raise


def _take(desk: Desk, item: Item, attempt: int) -> None:
    if isinstance(item, Queued) and PERSON in item.address.route:
        return delivery.redirect(desk, item)
    table = desk.services.table
    table.read_ahead(turn_key(item.id), thread_key(item.address), *_also_read(item))
    turn = table.get(Turn, turn_key(item.id)) or _new_turn(desk, item)
    if turn.done_at:
        return None
    thread = table.get(Thread, thread_key(item.address)) or Thread()
    thread.lapse()
    thread.recall_choices(table)
    if not turn.composed:
        _compose(desk, item, turn, thread, attempt)
        turn.composed = True
        if turn.deliveries and isinstance(item, Said | Pressed | Forwarded | Pause):
            table.put(turn_key(turn.id), turn)
    try:
        delivery.deliver(desk, turn)
    except RefusedError:
        delivery.undeliverable(desk, item)
        turn.deliveries = [done for done in turn.deliveries if done.post_ids]
    return _finish(desk.services, item, thread, turn)


def _also_read(item: Item) -> tuple[Key, ...]:
    """What its turn is likely to need, besides the conversation."""
    if isinstance(item, Note):
        return ledger.keys_of(item.outgoing.matter)
    if isinstance(item, Settled):
        return (*ledger.keys_of(item.matter), *map(turn_key, item.asked_in[:_READ_AHEAD]))
    return ()


def _finish(services: Services, item: Item, thread: Thread, turn: Turn) -> None:
    table, expires, changed = services.table, services.kept_until, []
    if thread.last_turn != turn.id:  # 0.1 stored the thread first, and could die in between
        arrived = isinstance(item, Said) and bool(item.attachments)
        thread.loose_files = (thread.loose_files or arrived) and not turn.matters
        changed = [matter for matter in thread.remember(turn) if matter.words]
    thread.expires = expires
    done = turn.model_copy(update={"done_at": time.time(), "matters": []})

    def store() -> None:
        for matter in changed:
            services.ledger.keep(matter, turn, thread.owner, expires)
        table.put(thread_key(turn.address), thread)
        table.put(turn_key(turn.id), done)

    services.conclude(store)


def _abandon(desk: Desk, item: Item) -> None:
    """Tell somebody of an item that is on its way to the dead-letter queue."""
    events.emit("UNDELIVERABLE", item=item.id)
    if isinstance(item, Settled) or (isinstance(item, Note) and delivery.mailed(desk, item)):
        return
    services = desk.services
    who = item.email if isinstance(item, Queued) else item.sender
    text = services.texts("turn.undelivered_alert", who=who, request_id=events.current().request_id)
    if who != services.config.company.help_contact:  # or each lost alert would raise another
        services.outbox.alert_contact(f"{item.id}:abandoned", text, item.address)


def _new_turn(desk: Desk, item: Item) -> Turn:
    return Turn(
        id=item.id,
        address=item.address,
        at=getattr(item, "at", time.time()),
        request_id=events.current().request_id,
        owner=item.email if isinstance(item, Queued) else "",
        expires=desk.services.kept_until,
    )


def _compose(desk: Desk, item: Item, turn: Turn, thread: Thread, attempt: int) -> None:
    matters, replies = Matters(desk.services.table, thread, turn), []
    match item:
        case Note():
            matter = matters.behind(item.outgoing)
            replies = [item.outgoing.model_copy(update={"matter": matter.id if matter else ""})]
        case Settled():
            delivery.replace_buttons(desk, thread, item, patient=attempt < ATTEMPTS)
            turn.settled.append(item.wait)
            if matter := matters.awaiting(item.wait):
                matter.stop_waiting()
        case _ if attempt > ATTEMPTS:
            replies = _give_up(desk, turn)
        case Pause() if not thread.fragments or thread.fragments[-1].id != item.after:
            pass  # they typed more, and a later pause follows that
        case _:
            replies = _converse(desk, item, turn, thread, matters, attempt)
    turn.matters = matters.changed(replies)
    delivery.prepare(desk, turn, replies)


def _converse(
    desk: Desk,
    item: Said | Pressed | Forwarded | Pause,
    turn: Turn,
    thread: Thread,
    matters: Matters,
    attempt: int,
) -> Replies:
    texts = desk.services.texts
    if isinstance(item, Said | Pressed):
        events.emit("REQUEST_RECEIVED", channel=item.address.channel, kind=item.kind)
    try:
        if isinstance(item, Said | Pressed):
            turn.owner = desk.channel(item.address).identify(item.sender, item.address).lower()
        person = desk.employee(turn.owner)
        turn.owner = person.email  # a channel may know them by their sign-in name
    except RefusedError as refusal:
        events.emit("REQUEST_REFUSED")
        if isinstance(item, Forwarded):
            return []  # they did not write here, so there is nothing to refuse
        known = turn.owner and item.address.private
        return [saying(str(refusal) if known else texts("identity.not_allowed"), personal=False)]
    except UnavailableError as error:
        if error.retry_after or attempt > 1:  # an earlier attempt may have done something
            raise
        _alert(desk, turn, about=f"{turn.address.key}:{turn.at // 3600}")  # once an hour each
        return [saying(texts("identity.unavailable"), personal=False)]
    files = thread.loose_files or (isinstance(item, Said) and bool(item.attachments))
    conversation = Conversation(
        desk,
        person,
        turn.address,
        turn.id,
        turn.at,
        matters,
        thread.platform,
        files,
        thread.language,
    )
    match item:
        case Said():
            replies = listening.hear(conversation, turn, item, thread.fragments)
        case Pause():
            replies = listening.understand(conversation, turn, thread.fragments)
        case Pressed():
            replies = presses.press(
                conversation, item.choice, masked.entered_with(item, person.email)
            )
        case Forwarded():
            replies = serving.take_over(conversation, item)
    return delivery.keep_private(conversation, replies)


def _give_up(desk: Desk, turn: Turn) -> Replies:
    events.emit("TURN_FAILED")
    _alert(desk, turn, about=turn.id)
    turn.fragments = []
    return [saying(desk.services.texts("turn.failed"), personal=False)]


def _alert(desk: Desk, turn: Turn, about: str) -> None:
    services = desk.services
    who = turn.owner or services.texts("turn.somebody")
    text = services.texts("turn.failed_alert", who=who, request_id=turn.request_id)
    services.outbox.alert_contact(about, text, turn.address)
