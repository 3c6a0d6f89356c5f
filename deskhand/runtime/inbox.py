"""Puts things on a conversation's queue. Once a call returns, the message cannot be lost."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import batched, islice

from botocore.exceptions import ClientError

from deskhand.domain.inbound import Address, Attachment, Pressed, Said, digest
from deskhand.runtime import aws, secrets
from deskhand.runtime.environment import variable
from deskhand.text.codes import code_in, hash_code, hide_numbers, seal
from deskhand.text.redaction import redact

MAX_MESSAGE_CHARACTERS = 8_000
MAX_ATTACHMENTS = 10
_IN_ONE_CALL = 10  # SQS's limit
_MAX_INPUTS = 13
_MAX_INPUT_CHARACTERS = 2_100  # just over what a field takes, so that it can say so


def accept_message(
    address: Address,
    sender: str,
    message_id: str,
    text: str,
    attachments: tuple[Attachment, ...] = (),
) -> Said:
    """`message_id` must be the same each time the channel delivers this message."""
    too_long = len(text) > MAX_MESSAGE_CHARACTERS
    text = "" if too_long else text.strip()
    said_id, code, clean = digest(address.key, message_id), code_in(text), redact(text)
    numberless = hide_numbers(clean.text)
    key = secrets.reveal(secrets.CODE_KEY) if code or numberless != clean.text else ""
    said = Said(
        id=said_id,
        address=address,
        sender=sender,
        at=time.time(),
        text=numberless,
        sealed=seal(clean.text, key, said_id) if numberless != clean.text else "",
        code_hash=code and hash_code(code, key),
        pasted_secret=clean.pasted_secret,
        too_long=too_long,
        attachments=attachments[:MAX_ATTACHMENTS],
    )
    enqueue(address, said.id, asdict(said))
    return said


def accept_press(
    address: Address,
    sender: str,
    press_id: str,
    choice: str,
    entered: Mapping[str, str] | None = None,
) -> Pressed:
    """`entered` are the values of the form that the button belongs to."""
    pressed_id, boxes = digest(address.key, press_id), islice((entered or {}).items(), _MAX_INPUTS)
    values = {name[:40]: redact(value[:_MAX_INPUT_CHARACTERS]).text for name, value in boxes}
    clean = json.dumps(values, ensure_ascii=False) if values else ""
    numberless = json.dumps({name: hide_numbers(value) for name, value in values.items()})
    hides = any(hide_numbers(value) != value for value in values.values())
    pressed = Pressed(
        id=pressed_id,
        address=address,
        sender=sender,
        at=time.time(),
        choice=choice[:100],
        entered=numberless if hides else clean,
        sealed=seal(clean, secrets.reveal(secrets.CODE_KEY), pressed_id) if hides else "",
    )
    enqueue(address, pressed.id, asdict(pressed))
    return pressed


def enqueue(address: Address, unique_id: str, body: dict[str, object]) -> None:
    message = _message(address, unique_id, body)
    aws.client("sqs").send_message(QueueUrl=variable("DESKHAND_QUEUE_URL"), **message)


def enqueue_all(items: Iterable[tuple[Address, str, dict[str, object]]]) -> None:
    for batch in batched(items, _IN_ONE_CALL):
        if len(batch) == 1:
            enqueue(*batch[0])
            continue
        entries = [{"Id": str(number), **_message(*item)} for number, item in enumerate(batch)]
        sqs, url = aws.client("sqs"), variable("DESKHAND_QUEUE_URL")
        if failed := sqs.send_message_batch(QueueUrl=url, Entries=entries).get("Failed"):
            raise ClientError({"Error": {"Code": failed[0]["Code"]}}, "SendMessageBatch")


def _message(address: Address, unique_id: str, body: dict[str, object]) -> dict[str, str]:
    # Half of a surrogate pair, as in a cut-off file name, would make the item unreadable.
    body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
    return {
        "MessageGroupId": address.key,
        "MessageDeduplicationId": unique_id,
        "MessageBody": json.dumps(body),  # ASCII only: SQS rejects most control characters
    }
