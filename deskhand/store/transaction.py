"""Writes that are stored all together or not at all, and only if what was read still stands."""

import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from botocore.exceptions import ClientError

from deskhand.runtime import aws

type Item = dict[str, Any]
type Place = tuple[str, str]  # a partition, and a sort key
type Outcome = Literal["stored", "outdated", "busy"]

_OUTDATED = {"ConditionalCheckFailed"}
_BUSY = {"TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"}
_MOST_BUSY = 7  # tries, over a second or so
_SPARE_COUNTERS = 16


@dataclass
class Transaction:
    """One try. Nothing reaches the table before `commit`."""

    table: str
    hopeful: bool = True  # it may build on versions that were seen earlier, or on a key being free
    busy: int = 0  # the tries before it that met another transaction
    unproven: bool = False  # it did build on one, which only its commit can prove right
    read: dict[Place, Item | None] = field(default_factory=dict)
    written: dict[Place, Item | None] = field(default_factory=dict)  # None deletes
    added: dict[Place, tuple[Counter[str], int]] = field(default_factory=dict)  # and the expiry
    afterwards: list[Callable[[], object]] = field(default_factory=list)
    undo: list[Callable[[], object]] = field(default_factory=list)

    def commit(self) -> Outcome:
        if not self.written and not self.added:
            return "outdated" if self.unproven else "stored"
        actions = [self._action(place) for place in self.written | self.read]
        actions += [self._addition(place, *amounts) for place, amounts in self.added.items()]
        try:
            _send(actions)
        except ClientError as error:
            reasons = _reasons(error)
            if reasons and reasons <= _OUTDATED:
                return "outdated"
            if not reasons or reasons - _OUTDATED - _BUSY or self.busy >= _MOST_BUSY:
                raise
            time.sleep(random.uniform(0, 0.02 * 2**self.busy))
            return "busy"
        return "stored"

    def _action(self, place: Place) -> dict[str, Any]:
        item = self.written.get(place)
        action: dict[str, Any] = {"Item": item} if item else {"Key": key_of(place)}
        action["TableName"] = self.table
        if place in self.read:
            condition, values = _still(self.read[place])
            if item:  # the SDK repeats a write whose reply was lost, which must not lose to itself
                condition, values = f"{condition} OR stamp = :own", values | {":own": item["stamp"]}
            action |= {"ConditionExpression": condition, "ExpressionAttributeValues": values}
        return {"Put" if item else "Delete" if place in self.written else "ConditionCheck": action}

    def _addition(self, place: Place, amounts: Counter[str], expires: int) -> dict[str, Any]:
        if self.busy:  # everybody adds to the same item, so a crowd spreads over spare ones
            place = (place[0], f"{place[1]}#{random.randrange(_SPARE_COUNTERS)}")
        numbered = list(enumerate(amounts.items()))
        additions = ", ".join(f"#c{n} :c{n}" for n, _ in numbered)
        update = {
            "TableName": self.table,
            "Key": key_of(place),
            "UpdateExpression": f"ADD {additions} SET expires = :expires",
            "ExpressionAttributeNames": {f"#c{n}": name for n, (name, _) in numbered},
            "ExpressionAttributeValues": {
                ":expires": {"N": str(expires)},
                **{f":c{n}": {"N": str(amount)} for n, (_, amount) in numbered},
            },
        }
        return {"Update": update}


def key_of(place: Place) -> dict[str, dict[str, str]]:
    return {"pk": {"S": place[0]}, "sk": {"S": place[1]}}


def _still(item: Item | None) -> tuple[str, dict[str, Any]]:
    if not item:
        now = {"N": str(int(time.time()))}
        return "attribute_not_exists(pk) OR expires <= :value", {":value": now}
    name = "stamp" if item.get("stamp", {}).get("S") else "revision"
    return f"{name} = :value", {":value": item[name]}


def _send(actions: list[dict[str, Any]]) -> None:
    """A transaction costs twice as much, so one item goes alone where it is safe to send twice."""
    dynamodb = aws.client("dynamodb")
    match actions:
        case [{"Put": put}]:
            dynamodb.put_item(**put)
        case [{"Delete": delete}] if "ConditionExpression" not in delete:
            dynamodb.delete_item(**delete)
        case _:  # the SDK adds a token, by which DynamoDB knows a repeat
            dynamodb.transact_write_items(TransactItems=actions)


def _reasons(error: ClientError) -> set[str]:
    code = error.response.get("Error", {}).get("Code", "")
    if code == "TransactionCanceledException":
        given = error.response.get("CancellationReasons", [])
        return {reason.get("Code", "None") for reason in given} - {"None"}
    return {code.removesuffix("Exception")}
