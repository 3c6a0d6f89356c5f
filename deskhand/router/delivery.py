"""Posting. Only the turn does it, so a conversation has one writer."""

import time
from collections.abc import Iterable
from contextlib import suppress

from deskhand.domain.calls import ReadImage
from deskhand.domain.errors import DeskhandError, InputError, RefusedError, UnavailableError
from deskhand.domain.matters import Post
from deskhand.domain.outgoing import Note, Offer, Outgoing, Queued, Settled, saying
from deskhand.domain.replies import Choice, Reply
from deskhand.ports.channel import Channel
from deskhand.router.conversation import Conversation, Replies
from deskhand.router.desk import Desk
from deskhand.runtime import events, remote
from deskhand.store.outbox import note, send
from deskhand.store.threads import Delivery, Thread, Turn, turn_key


def keep_private(conversation: Conversation, replies: Replies) -> Replies:
    """Where others can read, anything personal goes to the person's own conversation instead."""
    replies = [outgoing for outgoing in replies if outgoing.reply.text]
    personal = [outgoing for outgoing in replies if outgoing.reply.personal]
    if conversation.address.private or not personal:
        return list(
            {
                outgoing.model_dump_json(exclude={"matter"}): outgoing for outgoing in replies
            }.values()
        )
    try:
        address, pointer = conversation.private_address, "turn.see_direct"
    except RefusedError:
        personal, pointer = [], "turn.write_directly"
    for number, outgoing in enumerate(personal):
        send(note(f"{conversation.turn_id}:{number}", address, conversation.person.email, outgoing))
    told = saying(conversation.texts(pointer), personal=False)
    return [*(o for o in replies if not o.reply.personal and o.reply != told.reply), told]


def prepare(desk: Desk, turn: Turn, replies: Replies) -> None:
    channel = desk.channels.get(turn.address.channel)
    for number, outgoing in enumerate(replies):
        place = f"o:{turn.id}:{number}"
        reply = _with_buttons(outgoing.reply, outgoing.offers, place)
        parts = (_as_form(channel, outgoing, place) or channel.split(reply)) if channel else [reply]
        turn.deliveries.append(Delivery(outgoing=outgoing, parts=parts))


def _with_buttons(reply: Reply, offers: Iterable[Offer], place: str) -> Reply:
    buttons = (Choice(id=f"{place}:{o.id}", label=o.label, style=o.style) for o in offers)
    return reply.model_copy(update={"choices": (*reply.choices, *buttons)})


def _as_form(channel: Channel, outgoing: Outgoing, place: str) -> list[Reply]:
    """Nothing unless it fits one post: the questions can as well be asked one by one."""
    if not (form := outgoing.form) or not channel.shows_forms or outgoing.repeats:
        return []
    offers = (offer for offer in outgoing.buttons if offer.id not in form.replaces)
    reply = _with_buttons(Reply(text=form.text, inputs=form.inputs), offers, place)
    with suppress(InputError):
        if len(parts := channel.split(reply)) == 1:
            return parts
    return []


def deliver(desk: Desk, turn: Turn) -> None:
    pending = [(one, part) for one in turn.deliveries for part in one.parts[len(one.post_ids) :]]
    for number, (delivery, part) in enumerate(pending, start=1):
        delivery.posted_at = time.time()
        post_id = desk.channel(turn.address).post(turn.address, part, _images(desk, turn, part))
        delivery.post_ids.append(post_id)
        if number < len(pending):  # the turn itself records the last
            desk.services.table.put(turn_key(turn.id), turn)


def redirect(desk: Desk, item: Queued) -> None:
    """Pass on something addressed to a person, to their direct conversation."""
    try:
        address = desk.channel(item.address).direct(item.email)
    except RefusedError:
        return undeliverable(desk, item)
    if isinstance(item, Note) and address.channel == "web":
        mailed(desk, item)  # web chat cannot notify, and a team's mailbox never signs in
    # The queue would take the same id for a duplicate of the item in hand.
    moved: dict[str, object] = {"id": f"{item.id}d", "address": address}
    if isinstance(item, Settled):
        moved["asked_in"] = tuple(f"{earlier}d" for earlier in item.asked_in)
    return send(item.model_copy(update=moved))


def undeliverable(desk: Desk, item: object) -> None:
    if isinstance(item, Settled) or (isinstance(item, Note) and mailed(desk, item)):
        return
    if isinstance(item, Note) and item.if_unreachable:
        send(item.if_unreachable)
    else:
        events.emit("UNDELIVERABLE")


def mailed(desk: Desk, item: Note) -> bool:
    if item.mail_subject and (mail := desk.services.connectors.mail):
        with suppress(RefusedError):
            mail.send(item.email, item.mail_subject, item.outgoing.reply.text)
            return True
    return False


def replace_buttons(desk: Desk, thread: Thread, settled: Settled, *, patient: bool) -> None:
    for post in standing.posts if (standing := thread.buttons.get(settled.wait)) else ():
        show_outcome(desk, post, settled.outcome, patient=patient)


def show_outcome(desk: Desk, post: Post, outcome: str, *, patient: bool = False) -> None:
    """Buttons left standing do no harm, since a stale one says what became of it."""
    turn = desk.services.table.get(Turn, turn_key(post.turn))
    if not turn or not (posted := turn.deliveries[post.number]).post_ids:
        return
    try:
        channel = desk.channel(turn.address)
        channel.settle(turn.address, posted.post_ids[-1], posted.parts[-1], outcome)
    except DeskhandError as error:
        if patient and isinstance(error, UnavailableError):
            raise
        events.emit("BUTTONS_LEFT", error=type(error).__name__)


def _images(desk: Desk, turn: Turn, part: Reply) -> dict[str, bytes]:
    """A step is still worth posting when its picture cannot be had."""
    images = {}
    with suppress(DeskhandError, remote.FunctionFailedError):
        for image in part.images:
            principals = desk.employee(turn.owner).principals
            found = remote.call(ReadImage(path=image.page, name=image.name, principals=principals))
            if found:
                images[image.name] = found.content
    return images
