"""Each patch makes moto do what AWS does, where stock moto does not."""

import json
import queue
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import patch

import pytest
from botocore.exceptions import ClientError
from moto.dynamodb.models.table import Table as MotoTable

from deskhand.config.load import assemble, sandbox_settings
from deskhand.config.workflows import TOKEN_TASK
from deskhand.runtime import aws
from deskhand.sandbox import lambdas
from deskhand.sandbox.resources import STACK
from deskhand.sandbox.stack import LocalStack
from deskhand.store.table import Key, Record, Table

PATIENCE = 120


@pytest.fixture(scope="module", autouse=True)
def stack():
    with LocalStack(assemble(sandbox_settings())) as stack:
        yield stack


@pytest.fixture
def hasty_threads():
    """Threads take turns so often that a check and its write are soon parted."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(8) as pool:
        yield pool
    sys.setswitchinterval(interval)


@pytest.fixture
def start(stack, request):
    def start(states, given=None):
        machines, name = aws.client("stepfunctions"), f"m{abs(hash(request.node.name))}"
        machine = machines.create_state_machine(
            name=f"{STACK}-{name}",
            definition=json.dumps({"StartAt": next(iter(states)), "States": states}),
            roleArn="arn:aws:iam::123456789012:role/test",
        )
        stack._machines.add(name)
        return machines.start_execution(
            stateMachineArn=machine["stateMachineArn"], name=name, input=json.dumps(given or {})
        )["executionArn"]

    return start


@pytest.fixture
def tokens():
    """Stands in for the functions. A step marked `flaky` fails on its first try."""
    given = queue.Queue()
    failed = []

    def invoke(function, event):
        if "task" in event:
            given.put(event["task"])
        if event.get("flaky") and not failed:
            failed.append(event)
            raise RuntimeError

    with patch.object(lambdas, "invoke", invoke):
        yield lambda: given.get(timeout=PATIENCE)


def wait_state(*, flaky=False, **fields):
    payload = {"task.$": "$$.Task.Token", "flaky": flaky}
    parameters = {"FunctionName": f"{STACK}-approval", "Payload": payload}
    return {"Type": "Task", "Resource": TOKEN_TASK, "Parameters": parameters, **fields}


def ending_of(execution):
    for _ in range(PATIENCE * 20):
        found = aws.client("stepfunctions").describe_execution(executionArn=execution)
        if found["status"] != "RUNNING":
            return found
        time.sleep(0.05)
    raise TimeoutError


def answer(token, output='"yes"'):
    aws.client("stepfunctions").send_task_success(taskToken=token, output=output)


def test_one_of_many_conditional_writes_wins(hasty_threads):
    for number in range(15):
        keys = [Key(f"race#{number}")] * 8
        assert sum(hasty_threads.map(lambda key: Table(STACK).save(key, Record()), keys)) == 1


def test_a_group_has_one_receiver_at_a_time(hasty_threads):
    sqs = aws.client("sqs")
    url = sqs.create_queue(QueueName="race.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
    for name in map(str, range(15)):
        sqs.send_message(
            QueueUrl=url, MessageBody=name, MessageGroupId=name, MessageDeduplicationId=name
        )
        replies = hasty_threads.map(lambda _: sqs.receive_message(QueueUrl=url), range(8))
        assert [m["Body"] for reply in replies for m in reply.get("Messages", [])] == [name]


def test_one_of_many_conditional_uploads_wins(hasty_threads):
    def upload(key):
        with suppress(ClientError):
            return aws.client("s3").put_object(Bucket=STACK, Key=key, Body=b"x", IfNoneMatch="*")

    for number in range(15):
        assert sum(map(bool, hasty_threads.map(upload, [f"race{number}"] * 8))) == 1


def test_a_retried_task_has_a_new_token_and_the_old_one_is_dead(start, tokens):
    retry = [{"ErrorEquals": ["States.ALL"], "IntervalSeconds": 1}]
    execution = start({"Wait": wait_state(flaky=True, Retry=retry, End=True)})
    old, new = tokens(), tokens()
    with pytest.raises(ClientError, match="TaskTimedOut"):
        answer(old)
    answer(new)
    assert ending_of(execution)["status"] == "SUCCEEDED"


def test_a_token_takes_one_answer(start, tokens):
    execution = start({"One": wait_state(Next="Two"), "Two": wait_state(End=True)})
    answer(first := tokens())
    with pytest.raises(ClientError, match="TaskTimedOut"):
        answer(first)
    with pytest.raises(ClientError, match="InvalidToken"):
        answer("made-up")
    answer(tokens(), '{"last": 1}')
    assert json.loads(ending_of(execution)["output"]) == {"last": 1}


def test_stopping_ends_an_execution_that_waits(start, tokens):
    execution = start({"Wait": wait_state(End=True)})
    token = tokens()
    aws.client("stepfunctions").stop_execution(executionArn=execution)
    assert ending_of(execution)["status"] == "ABORTED"
    with pytest.raises(ClientError, match="TaskTimedOut"):
        answer(token)


IS_TRUE = {"Variable": "$.found", "BooleanEquals": True}
GUARDED = {"And": [{"Variable": "$.found", "IsPresent": True}, IS_TRUE]}


@pytest.mark.parametrize(
    ("rule", "given", "status"),
    [
        (IS_TRUE, {"other": 1}, "FAILED"),
        ({"Not": IS_TRUE}, {"other": 1}, "FAILED"),
        ({"Variable": "$.found", "StringEqualsPath": "$.other"}, {"other": "a"}, "FAILED"),
        (IS_TRUE, {"found": False}, "SUCCEEDED"),
        (GUARDED, {"other": 1}, "SUCCEEDED"),
    ],
)
def test_a_choice_on_a_missing_path_fails_unless_it_is_guarded(start, rule, given, status):
    choice = {"Type": "Choice", "Choices": [{**rule, "Next": "Done"}], "Default": "Done"}
    assert (
        ending_of(start({"Which": choice, "Done": {"Type": "Succeed"}}, given))["status"] == status
    )


def test_a_query_looks_only_at_its_own_partition(monkeypatch):
    table, sizes, all_items = Table(STACK), [], MotoTable.all_items
    for partition in ("one", "other"):
        table.put(Key(partition, "a"), Record())
    monkeypatch.setattr(
        MotoTable, "all_items", lambda of: sizes.append(len(of.items)) or all_items(of)
    )
    assert [key for key, _ in table.between(Record, "one")] == [Key("one", "a")]
    assert set(sizes) == {1}


def test_a_transaction_that_is_sent_again_is_applied_once():
    key, dynamodb = {"pk": {"S": "repeated"}, "sk": {"S": "-"}}, aws.client("dynamodb")
    one_more = {"UpdateExpression": "ADD n :n", "ExpressionAttributeValues": {":n": {"N": "1"}}}
    actions = [{"Update": {"TableName": STACK, "Key": key, **one_more}}]
    for token in ("first", "first", "second"):
        dynamodb.transact_write_items(TransactItems=actions, ClientRequestToken=token)
    assert dynamodb.get_item(TableName=STACK, Key=key)["Item"]["n"] == {"N": "2"}


def test_a_refused_transaction_writes_nothing_and_says_which_part_failed():
    one, other = ({"pk": {"S": "refused"}, "sk": {"S": sort}} for sort in "ab")
    check = {"TableName": STACK, "Key": other, "ConditionExpression": "attribute_exists(pk)"}
    actions = [{"Put": {"TableName": STACK, "Item": one}}, {"ConditionCheck": check}]
    with pytest.raises(ClientError) as refusal:
        aws.client("dynamodb").transact_write_items(TransactItems=actions)
    reasons = refusal.value.response["CancellationReasons"]
    assert [reason["Code"] for reason in reasons] == ["None", "ConditionalCheckFailed"]
    assert "Item" not in aws.client("dynamodb").get_item(TableName=STACK, Key=one)
