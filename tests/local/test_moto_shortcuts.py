"""The shortcuts through moto change no reply."""

import pytest
from botocore.exceptions import UnknownServiceError
from moto.core.serialize import BaseJSONSerializer

from deskhand.config.load import assemble, sandbox_settings
from deskhand.runtime import aws
from deskhand.sandbox import moto_shortcuts
from deskhand.sandbox.resources import STACK
from deskhand.sandbox.stack import LocalStack


@pytest.fixture(scope="module", autouse=True)
def stack():
    with LocalStack(assemble(sandbox_settings())) as stack:
        yield stack


def test_an_item_of_every_type_comes_back_as_stock_moto_gives_it(monkeypatch):
    table, key = aws.client("dynamodb"), {"pk": {"S": "types"}, "sk": {"S": "é"}}
    plain = {"text": {"S": ""}, "number": {"N": "-1.5"}, "bytes": {"B": b"\0"}}
    item = {**key, **plain, "yes": {"BOOL": True}, "set": {"SS": ["a"]}, "null": {"NULL": True}}
    item |= {"map": {"M": plain}, "list": {"L": list(plain.values())}}
    table.put_item(TableName=STACK, Item=item)
    assert table.get_item(TableName=STACK, Key=key)["Item"] == item
    stock = BaseJSONSerializer._serialize_type_structure.__wrapped__
    monkeypatch.setattr(BaseJSONSerializer, "_serialize_type_structure", stock)
    assert table.get_item(TableName=STACK, Key=key)["Item"] == item


def test_a_queue_is_empty_only_once_its_message_is_deleted():
    sqs = aws.client("sqs")
    url = sqs.create_queue(QueueName="other")["QueueUrl"]
    assert moto_shortcuts.is_empty(url)
    sqs.send_message(QueueUrl=url, MessageBody="hello")
    assert not moto_shortcuts.is_empty(url)
    [message] = sqs.receive_message(QueueUrl=url)["Messages"]
    assert not moto_shortcuts.is_empty(url)
    sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
    assert moto_shortcuts.is_empty(url)


def test_an_unknown_service_is_still_refused():
    with pytest.raises(UnknownServiceError):
        aws.client("dynamo")
