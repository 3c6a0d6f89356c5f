"""Makes moto behave as AWS does where deskhand depends on it.

These reach into moto's private classes, which is why its version is pinned. Each has a test.
"""

import threading
from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from typing import Any

from moto.dynamodb.comparisons import get_filter_expression
from moto.dynamodb.exceptions import TransactionCanceledException
from moto.dynamodb.models import DynamoDBBackend
from moto.dynamodb.models.table import Table
from moto.dynamodb.responses import DynamoHandler
from moto.s3.responses import S3Response
from moto.sqs.responses import SQSResponse


@cache
def apply() -> None:
    # moto checks a condition and writes in two steps, and hands one message to two receivers.
    _one_at_a_time(DynamoHandler, "call_action")
    _one_at_a_time(SQSResponse, "call_action")
    _one_at_a_time(S3Response, "key_response")
    replace(Table, "query", _within_partition)
    replace(DynamoHandler, "transact_write_items", _once_for_each_token)
    replace(DynamoDBBackend, "transact_write_items", _conditions_first)
    Table.__deepcopy__ = lambda table, _: table  # type: ignore[attr-defined]  # see the line above


def replace(owner: type, name: str, replacement: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    setattr(owner, name, wraps(original)(lambda *a, **k: replacement(original, *a, **k)))


def _within_partition(
    query: Callable[..., Any], table: Table, partition: Any, *arguments: Any, **options: Any
) -> Any:
    """moto sorts the whole table for each query, so a month of records would slow every reply."""
    part = copy(table)
    part.items = {partition: table.items.get(partition, {})}  # type: ignore[assignment]
    return query(part, partition, *arguments, **options)


def _once_for_each_token(transact: Callable[[Any], Any], handler: Any) -> Any:
    """DynamoDB answers a repeat of a transaction as it did the first, and moto runs it again."""
    answers = vars(handler.dynamodb_backend).setdefault("answers", {})
    if (token := handler.body["ClientRequestToken"]) not in answers:
        answers[token] = transact(handler)
    return answers[token]


def _conditions_first(transact: Callable[..., None], backend: Any, actions: list[Any]) -> None:
    """moto copies the whole table in case it must roll back. Checked first, it never has to."""
    reasons = []
    for action in (part for each in actions for part in each.values()):
        fields = action.get("Item") or action["Key"]
        condition = get_filter_expression(
            action.pop("ConditionExpression", None),
            action.get("ExpressionAttributeNames"),
            action.get("ExpressionAttributeValues"),
        )
        holds = condition.expr(backend.get_item(action["TableName"], fields))
        reasons.append((None if holds else "ConditionalCheckFailed", "", None))
    if any(code for code, *_ in reasons):
        raise TransactionCanceledException(reasons)
    transact(backend, actions)


def _one_at_a_time(owner: type, name: str) -> None:
    lock = threading.RLock()

    def locked(original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        with lock:
            return original(*arguments, **options)

    replace(owner, name, locked)
