"""What the page asks for. No request names a conversation: it is always the session's own."""

import mimetypes
import re
import time
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, ValidationError

from deskhand.channels.web.transcript import Transcript, TranscriptEntry, address_of
from deskhand.domain.base import Frozen
from deskhand.domain.calls import ReadImage, ReadPage, ReadPassage, Unseal
from deskhand.domain.inbound import Attachment, Said
from deskhand.domain.replies import Reply
from deskhand.runtime import inbox, remote
from deskhand.runtime.gateway import MAX_UPLOAD_BYTES, HttpRequest
from deskhand.store import attachments
from deskhand.text.plain import one_line
from deskhand.text.redaction import visible
from deskhand.web import activity, responses, shapes
from deskhand.web.responses import WebResponse
from deskhand.web.sessions import Session
from deskhand.web.site import WebRequest

TOKEN_HEADER = "x-deskhand-token"
FILE_LIMITS = {"files": inbox.MAX_ATTACHMENTS, "megabytes": MAX_UPLOAD_BYTES // 10**6}
_POLL_BYTES = 500_000  # Lambda returns at most 6 MB, and JSON escapes can triple this

type _Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{8,64}$")]  # the same when it is sent again


class _Upload(Frozen):
    id: _Id


class _File(_Upload):
    name: str = Field(min_length=1, max_length=255)


class _Message(Frozen):
    id: _Id
    text: str
    files: tuple[_File, ...] = ()


class _Press(Frozen):
    id: _Id
    choice: str = Field(min_length=1, max_length=100)
    entered: dict[str, str] = {}


class _Cursor(Frozen):
    after: int = Field(0, ge=0, lt=10**15)
    since: float | None = Field(None, ge=0, lt=10**10)  # only while activity is on screen


class _Citation(Frozen):
    path: str = Field(min_length=1)
    section: str = ""
    passage: str = Field("", max_length=100)
    version: str = ""


class _Picture(Frozen):
    path: str = Field(min_length=1)
    name: str = Field(min_length=1)


def poll(request: WebRequest) -> WebResponse:
    email, table = _caller(request).email, request.services.table
    asked = _read(request, _Cursor.model_validate, request.query)
    found: dict[str, Any] = {"entries": [], "after": asked.after, "more": False, "now": time.time()}
    room = _POLL_BYTES
    for number, entry in Transcript(table, email).after(asked.after):
        if room < 0:
            found["more"] = True
            break
        room -= len(entry.model_dump_json().encode())
        found["entries"].append(shapes.entry(entry))
        found["after"] = number
    if asked.since is not None:
        conversation = address_of(email).key
        found["activity"], found["since"] = activity.since(
            request.services, conversation, asked.since
        )
    return responses.data(found)


def say(request: WebRequest) -> WebResponse:
    email = _sender(request)
    message = _read(request, _Message.model_validate_json, request.body)
    if len(message.text) > inbox.MAX_MESSAGE_CHARACTERS:
        raise request.problem(413, "too_large")
    if len(message.files) > inbox.MAX_ATTACHMENTS:
        raise request.problem(413, "too_many_files", **FILE_LIMITS)
    if not (message.text.strip() or message.files):
        raise request.problem(400, "malformed")
    files = tuple(_attachment(email, file) for file in message.files)
    said = inbox.accept_message(address_of(email), email, message.id, message.text, files)
    echo, names = Reply(text=_echo(request, said)), tuple(file.name for file in files)
    entry = TranscriptEntry(kind="said", id=said.id, at=said.at, reply=echo, files=names)
    days = request.config.retention.conversation_days
    Transcript(request.services.table, email).add(entry, days)
    return responses.data(shapes.entry(entry), 202)


def upload(request: WebRequest) -> WebResponse:
    """The body is one file. It is never served back, and counts once a message names it."""
    email = _sender(request)
    asked = _read(request, _Upload.model_validate, request.query)
    content = HttpRequest.from_event(request.event.raw_event).body
    if len(content) > MAX_UPLOAD_BYTES:
        raise request.problem(413, "file_too_large", **FILE_LIMITS)
    if not content:
        raise request.problem(400, "malformed")
    request.services.employee(email)  # a leaver's open tab stores nothing
    attachments.put(attachments.upload_location(email, asked.id), content)
    return responses.data({"id": asked.id}, 201)


def press(request: WebRequest) -> WebResponse:
    email = _sender(request)
    button = _read(request, _Press.model_validate_json, request.body)
    pressed = inbox.accept_press(address_of(email), email, button.id, button.choice, button.entered)
    return responses.data({"at": pressed.at}, 202)


def source(request: WebRequest) -> WebResponse:
    from deskhand.web import reader

    email = _caller(request).email
    cited = _read(request, _Citation.model_validate, request.query)
    principals = request.services.employee(email).principals
    if not (page := remote.call(ReadPage(path=cited.path, principals=principals))):
        raise request.problem(404, "no_page")
    passage = None
    if cited.passage:
        passage = remote.call(ReadPassage(passage=cited.passage, principals=principals))
    changed = bool(cited.passage) and (not passage or passage.version != cited.version)
    return responses.data({**reader.opened(page, cited.section, passage), "changed": changed})


def image(request: WebRequest) -> WebResponse:
    if not request.session:  # an <img> cannot send the token
        raise request.problem(401, "signed_out")
    asked = _read(request, _Picture.model_validate, request.query)
    principals = request.services.employee(request.session.email).principals
    picture = remote.call(ReadImage(path=asked.path, name=asked.name, principals=principals))
    if not picture:
        raise request.problem(404, "no_page")
    kind = mimetypes.guess_type(asked.name)[0] or ""
    return responses.respond(
        200,
        kind if kind.startswith("image/") else "application/octet-stream",
        picture.content,
        Content_Security_Policy="default-src 'none'; sandbox",  # an SVG can hold a script
    )


def _attachment(email: str, file: _File) -> Attachment:
    name = one_line(visible(re.split(r"[/\\]", file.name)[-1])) or "file"
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return Attachment(name, kind, attachments.upload_location(email, file.id))


def _echo(request: WebRequest, said: Said) -> str:
    """Their message as the turn will read it, with its numbers unless one could be a code."""
    if not said.sealed or said.code_hash:
        return said.text
    from deskhand.approval import codes

    message = Unseal(id=said.id, email=said.sender, address=said.address, sealed=said.sealed)
    return codes.unsealed(request.services, message) or said.text


def _caller(request: WebRequest) -> Session:
    if not request.session:
        raise request.problem(401, "signed_out")
    if not request.session.issued(request.event.headers.get(TOKEN_HEADER, "")):
        raise request.problem(403, "stale")
    return request.session


def _sender(request: WebRequest) -> str:
    """The turn has its own limit on messages. This one, which counts presses, spares the queue."""
    email = _caller(request).email
    count = request.services.table.count_in_minute(f"web_rate#{address_of(email).key}", time.time())
    if count > 2 * request.config.policy.messages_per_minute:
        raise request.problem(429, "too_fast")
    return email


def _read[T](request: WebRequest, validate: Callable[[Any], T], sent: object) -> T:
    try:
        return validate(sent)
    except ValidationError:
        raise request.problem(400, "malformed") from None
