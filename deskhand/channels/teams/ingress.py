"""POST /teams: verify, enqueue, acknowledge."""

import mimetypes
from typing import Any

from deskhand.channels.payload import (
    INPUT_PREFIX,
    MalformedError,
    id_at,
    json_object,
    list_at,
    object_at,
    text_at,
)
from deskhand.channels.teams.addresses import address_of
from deskhand.channels.teams.markup import plain_text
from deskhand.channels.teams.tokens import CHANNEL_ID, vouched_service_url
from deskhand.config.chat import TeamsSettings
from deskhand.domain.errors import RefusedError
from deskhand.domain.inbound import Address, Attachment
from deskhand.runtime import inbox
from deskhand.runtime.gateway import MAX_BODY_BYTES, HttpRequest, HttpResponse, refusal

_UPLOADED_FILE = "application/vnd.microsoft.teams.file.download.info"
_BOT_ID_PREFIX = "28:"


def handle(request: HttpRequest, settings: TeamsSettings) -> HttpResponse:
    if len(request.body) > MAX_BODY_BYTES:
        return refusal(413, "The request is too large.")
    try:
        service_url = vouched_service_url(request.headers.get("authorization", ""), settings)
    except RefusedError as error:
        return refusal(401, str(error))
    try:
        activity = json_object(request.body)
        if text_at(activity, "serviceUrl").rstrip("/") != service_url:  # our token will go there
            return refusal(401, "The token is for another service address.")
        tenant = text_at(activity, "channelData.tenant.id").lower()
        if activity.get("channelId") != CHANNEL_ID or tenant != settings.tenant_id:
            return refusal(403, "This help desk serves one Teams tenant only.")
        return _accept(activity)
    except MalformedError as error:
        return refusal(400, str(error))


def _accept(activity: dict[str, Any]) -> HttpResponse:
    kind = id_at(activity, "type")
    if kind == "invoke" and activity.get("name") == "adaptiveCard/action":
        choice = id_at(activity, "value.action.data.choice")
        data = object_at(activity, "value.action.data")  # Teams adds each input under its id
        entered = {
            k.removeprefix(INPUT_PREFIX): text_at(data, k)
            for k in data
            if k.startswith(INPUT_PREFIX)
        }
        inbox.accept_press(*_origin(activity), choice, entered)
        # Teams shows this until the card is settled. The button carries it, in the company's words.
        notice = text_at(activity, "value.action.data.notice")[:200]
        message = "application/vnd.microsoft.activity.message"
        return HttpResponse(body={"statusCode": 200, "type": message, "value": notice})
    if kind == "message" and not id_at(activity, "from.id").startswith(_BOT_ID_PREFIX):
        files = tuple(filter(None, map(_attachment, list_at(activity, "attachments"))))
        inbox.accept_message(*_origin(activity), plain_text(activity), files)
    return HttpResponse()


def _origin(activity: dict[str, Any]) -> tuple[Address, str, str]:
    """The conversation, the sender, and an id that a redelivery repeats."""
    sender = id_at(activity, "from.id")
    address = address_of(
        text_at(activity, "from.aadObjectId").lower() or sender,
        id_at(activity, "serviceUrl"),
        id_at(activity, "conversation.id"),
        private=text_at(activity, "conversation.conversationType") == "personal",
    )
    return address, sender, id_at(activity, "id")


def _attachment(attached: object) -> Attachment | None:
    """Files and pasted images. The rest are cards, previews and an HTML copy of the text."""
    kind, name = text_at(attached, "contentType"), text_at(attached, "name")
    if kind == _UPLOADED_FILE and (location := text_at(attached, "content.downloadUrl")):
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return Attachment(name, media_type, location)
    if kind.startswith("image/") and (location := text_at(attached, "contentUrl")):
        # Teams calls a pasted screenshot "image/*", and gives it no name.
        return Attachment(name or "screenshot.png", kind.replace("*", "png"), location)
    return None
