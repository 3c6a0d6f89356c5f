"""POST /slack: verify, enqueue, acknowledge. Slack waits 3 seconds, so imports stay light."""

import hashlib
import hmac
import re
import time
from typing import Any
from urllib.parse import unquote_plus

from deskhand.channels.payload import (
    INPUT_PREFIX,
    MalformedError,
    id_at,
    json_object,
    list_at,
    object_at,
    text_at,
    written_link,
)
from deskhand.channels.slack.addresses import direct_address, thread_address
from deskhand.domain.errors import InputError
from deskhand.domain.inbound import Attachment
from deskhand.runtime import inbox, secrets
from deskhand.runtime.gateway import MAX_BODY_BYTES, HttpRequest, HttpResponse, refusal

SIGNING_SECRET = "secret:slack-signing-secret"
_MAX_AGE_SECONDS = 300
_WRITTEN_BY_A_PERSON = ("", "file_share", "thread_broadcast")
_FORM_FIELD = b"payload="


def handle(request: HttpRequest) -> HttpResponse:
    if len(request.body) > MAX_BODY_BYTES:
        return refusal(413, "The request is too large.")
    try:
        if not _signed_by_slack(request):
            return refusal(401, "The signature is wrong or too old.")
    except InputError:
        return refusal(403, "Slack's signing secret has not been set.")
    try:
        if request.body.startswith(_FORM_FIELD):
            form = request.body.removeprefix(_FORM_FIELD).decode(errors="replace")
            _accept_press(json_object(unquote_plus(form)))
            return HttpResponse()
        envelope = json_object(request.body)
        if envelope.get("type") == "url_verification":
            return HttpResponse(body={"challenge": id_at(envelope, "challenge")})
        if envelope.get("type") == "event_callback" and _is_for_us(envelope):
            _accept_message(envelope)
    except MalformedError as error:
        return refusal(400, str(error))
    return HttpResponse()


def _signed_by_slack(request: HttpRequest) -> bool:
    sent_at = request.headers.get("x-slack-request-timestamp", "")
    signature = request.headers.get("x-slack-signature", "")
    if not (re.fullmatch(r"[0-9]{1,12}", sent_at) and re.fullmatch(r"v0=[0-9a-f]{64}", signature)):
        return False
    if abs(time.time() - int(sent_at)) > _MAX_AGE_SECONDS:
        return False
    signed = f"v0:{sent_at}:".encode() + request.body
    expected = hmac.new(secrets.reveal(SIGNING_SECRET).encode(), signed, hashlib.sha256)
    return hmac.compare_digest(signature, f"v0={expected.hexdigest()}")


def _is_for_us(envelope: dict[str, Any]) -> bool:
    """Not our own posts, edits, link previews, or the `message` twin of a mention."""
    kind = id_at(envelope, "event.type")
    event = envelope["event"]
    if event.get("bot_id") or event.get("edited"):
        return False
    in_a_dm = kind == "message" and event.get("channel_type") == "im"
    return (in_a_dm or kind == "app_mention") and text_at(event, "subtype") in _WRITTEN_BY_A_PERSON


def _accept_message(envelope: dict[str, Any]) -> None:
    event = envelope["event"]
    user, channel, ts = id_at(event, "user"), id_at(event, "channel"), id_at(event, "ts")
    thread = text_at(event, "thread_ts")
    if event["type"] == "message":
        address = direct_address(user, channel=channel, thread=thread, message=ts)
    elif envelope.get("is_ext_shared_channel"):
        address = direct_address(user)  # another company reads this channel
    else:
        address = thread_address(user, channel, thread or ts)
    ourselves = {text_at(grant, "user_id") for grant in list_at(envelope, "authorizations")}
    forwarded = list(filter(_is_a_message, list_at(event, "attachments")))
    files = tuple(
        Attachment(text_at(file, "name"), text_at(file, "mimetype"), location)
        for message in (event, *forwarded)
        for file in list_at(message, "files")
        if (location := text_at(file, "url_private"))
    )
    parts = [_plain_text(text_at(event, "text"), ourselves), *map(_quotation, forwarded)]
    text = "\n".join(filter(None, parts))
    inbox.accept_message(address, user, f"{channel}/{ts}", text, files)


def _is_a_message(attached: object) -> bool:
    """One that was forwarded or linked to. Other attachments are previews of web pages."""
    return isinstance(attached, dict) and bool(
        attached.get("is_share") or attached.get("is_msg_unfurl")
    )


def _quotation(message: object) -> str:
    """Under its author's name, so that a forwarded "yes" is not the sender's own."""
    text = _plain_text(text_at(message, "text") or text_at(message, "fallback"), set())
    lines = f"{text_at(message, 'author_name') or 'Forwarded'}: {text}".splitlines()
    return "\n".join(f"> {line}" for line in lines) if text else ""


def _accept_press(payload: dict[str, Any]) -> None:
    if payload.get("type") != "block_actions":
        return
    user, channel = id_at(payload, "user.id"), id_at(payload, "container.channel_id")
    post, thread = id_at(payload, "container.message_ts"), text_at(payload, "message.thread_ts")
    if channel.startswith("D"):
        # A post that has replies names itself as its thread, though it stands outside it.
        address = direct_address(user, channel=channel, thread="" if thread == post else thread)
    else:
        address = thread_address(user, channel, thread or post)
    action = next(iter(list_at(payload, "actions")), None)
    if text_at(action, "block_id").startswith(INPUT_PREFIX):
        return  # they are still filling in a form
    press_id = f"{post}/{id_at(action, 'action_ts')}"
    inbox.accept_press(address, user, press_id, id_at(action, "value"), _entered(payload))


def _entered(payload: dict[str, Any]) -> dict[str, str]:
    places = ("value.value", "value.selected_date", "value.selected_option.value")
    return {
        block.removeprefix(INPUT_PREFIX): "".join(text_at(state, place) for place in places)
        for block, state in object_at(payload, "state.values").items()
    }


def _plain_text(markup: str, ourselves: set[str]) -> str:
    def spelled_out(token: re.Match[str]) -> str:
        target, _, label = token[1].partition("|")
        sign, name = target[:1], target[1:]
        if sign == "@" and name in ourselves:
            return ""
        if sign in ("@", "#"):
            return sign + (label or name)
        if sign == "!":
            return label or f"@{name}"
        return written_link(label, target)

    text = re.sub(r"<([^<>]+)>", spelled_out, markup)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
