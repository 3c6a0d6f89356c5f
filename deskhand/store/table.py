"""Typed records in one DynamoDB table."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from itertools import batched, chain, islice
from typing import Any, NamedTuple
from zlib import crc32

from pydantic import BaseModel

from deskhand.domain.errors import InputError
from deskhand.runtime import aws, events
from deskhand.store import migrations
from deskhand.store.transaction import Item, Outcome, Place, Transaction, key_of

FORMAT = 2
DAY = 86_400
_SCAN_SEGMENTS = 8
_FIRST, _LAST = "\x01", "\U0010ffff"
# A report reads these, so each is also listed under the day on which it was first written.
_BY_DAY = ("turn", "matters", "events", "case", "wait", "audit")
_DAY_SHARDS = 4
_BATCH = 100  # DynamoDB's limit
_open: ContextVar[Transaction | None] = ContextVar("transaction", default=None)


class Key(NamedTuple):
    partition: str
    sort: str = "-"

    @property
    def kind(self) -> str:
        return self.partition.partition("#")[0]

    @property
    def listed_by_day(self) -> bool:
        return self.kind in _BY_DAY or self.sort.startswith("filed#")


class Record(BaseModel, defer_build=True):
    """Something stored. `revision` counts its writes; 0 means that it is not stored yet."""

    revision: int = 0
    expires: int | None = None  # epoch seconds; from then on it reads as absent
    owner: str = ""  # whose personal data it holds, for export and erasure

    @property
    def bears_on_reports(self) -> bool:
        """Where its kind is listed by day, False saves that write."""
        return True


def in_seconds(seconds: float) -> int:
    return int(time.time() + seconds)


def sort_at(at: float) -> str:
    """The beginning of a sort key that puts records in the order of time."""
    return f"{at:017.6f}"


def afterwards(act: Callable[[], object]) -> None:
    """Inside `Table.together`, it waits until the writes are stored. Otherwise it runs now."""
    if transaction := _open.get():
        transaction.afterwards.append(act)
    else:
        act()


@dataclass(frozen=True)
class Table:
    name: str

    def together[T](self, work: Callable[[], T]) -> T:
        """Store all that `work` writes in one call, provided that each record it got still stands.

        If one does not, it is run again, so it must leave any other effect to `afterwards`.
        Its events wait too. A query neither sees its writes nor is checked.
        """
        if self._transaction:
            return work()
        transaction = Transaction(self.name)
        while True:
            token, outcome = _open.set(transaction), "outdated"
            try:
                with events.held() as happened:
                    result = work()
            except Exception:
                if not transaction.unproven:  # otherwise the latest versions may give no cause
                    raise
            else:
                outcome = self._commit(transaction)
            finally:
                _open.reset(token)
                for undo in reversed(transaction.undo) if outcome != "stored" else ():
                    undo()
            if outcome == "stored":
                break
            if len(transaction.read) > 1:
                self.read_ahead(*transaction.read)
            busy = transaction.busy + (outcome == "busy")
            transaction = Transaction(self.name, hopeful=False, busy=busy)
        for place, item in transaction.written.items():
            self._note(place, item)
        events.publish(happened)
        for act in transaction.afterwards:
            afterwards(act)
        return result

    def read_ahead(self, *keys: Place) -> None:
        """Read these in one call. The next `get` of each is answered from it."""
        for place, item in self._fetch(keys).items():
            self._note(place, item)
            events.current().read_ahead.add((self.name, *place))

    def read_unseen(self, *keys: Key) -> None:
        """Inside `together`, reads ahead those that this invocation has not seen yet."""
        self.read_ahead(*(key for key in keys if (self.name, *key) not in events.current().items))

    def expect_none(self, *keys: Key) -> None:
        """Inside `together`, saves reading records that are unlikely to exist."""
        for key in keys:
            events.current().items.setdefault((self.name, *key), None)

    def get[R: Record](self, kind: type[R], key: Key) -> R | None:
        item = self._version(key)
        return _parse(kind, item) if item else None

    def put(self, key: Key, record: Record) -> None:
        """Overwrite. For records that have one writer, or whose writers all agree."""
        self.together(partial(self._write, key, record))

    def save(self, key: Key, record: Record) -> bool:
        """Store it unless somebody else did since it was read. False means that they won."""

        def work() -> bool:
            if not record.revision:
                self.expect_none(key)
            item = self._version(key)
            if current := record.revision == (int(item["revision"]["N"]) if item else 0):
                self._write(key, record)
            return current

        return self.together(work)

    def first[R: Record](self, key: Key, record: R) -> R:
        """Store it unless there is one already, and return whichever stands."""

        def work() -> R:
            self.expect_none(key)
            if standing := self.get(type(record), key):
                return standing
            self._write(key, record)
            return record

        return self.together(work)

    def change[R: Record](
        self, kind: type[R], key: Key, edit: Callable[[R], object], blank: R | None = None
    ) -> R | None:
        """Apply `edit` to the latest version, again if another writer got in between."""

        def work() -> R | None:
            if record := self.get(kind, key) or (blank and blank.model_copy(deep=True)):
                before = record.model_copy(deep=True)
                edit(record)
                if not record.revision or record != before:
                    self._write(key, record)
            return record

        return self.together(work)

    def add(self, key: Key, amount: float, expires: int | None = None) -> float:
        """Add to a counter, and return its total."""
        values = {":amount": {"N": f"{amount:.9f}"}, ":format": {"N": str(FORMAT)}}
        assignments = "#format = :format"
        if expires:
            values[":expires"] = {"N": str(expires)}
            assignments += ", expires = :expires"
        updated = aws.client("dynamodb").update_item(
            TableName=self.name,
            Key=key_of(key),
            UpdateExpression=f"ADD amount :amount SET {assignments}",
            ExpressionAttributeNames={"#format": "format"},
            ExpressionAttributeValues=values,
            ReturnValues="ALL_NEW",
        )
        return float(updated["Attributes"]["amount"]["N"])

    def add_to(self, key: Key, amounts: dict[str, int], expires: int) -> None:
        """Add to several of one item's counters at once."""

        def work() -> None:
            sums, _ = self._in_hand.added.setdefault(key, (Counter(), expires))
            sums.update(amounts)

        self.together(work)

    def totals(self, partition: str, low: str, high: str) -> dict[str, Counter[str]]:
        """By sort key, the counters that `add_to` made."""
        found: dict[str, Counter[str]] = {}
        for item in self._query(partition, low, f"{high}#{_LAST}"):
            sums = found.setdefault(item["sk"]["S"].partition("#")[0], Counter())
            sums.update({n: int(item[n]["N"]) for n in item.keys() - {"pk", "sk", "expires"}})
        return found

    def count_in_minute(self, what: str, at: float) -> int:
        """Count one more, for a rate limit."""
        return int(self.add(Key(what, str(int(at // 60))), 1, in_seconds(3600)))

    def delete(self, key: Key) -> None:
        self.together(lambda: self._in_hand.written.update({key: None}))

    def between[R: Record](
        self, kind: type[R], partition: str, low: str = _FIRST, high: str = _LAST
    ) -> Iterator[tuple[Key, R]]:
        """A partition's records whose sort keys are from `low` to `high`, in order."""
        for item in self._query(partition, low, high):
            yield Key(partition, item["sk"]["S"]), _parse(kind, item)

    def some[R: Record](
        self,
        kind: type[R],
        partition: str,
        limit: int,
        low: str = _FIRST,
        high: str = _LAST,
        *,
        newest_first: bool = False,
    ) -> list[tuple[Key, R]]:
        """As `between`, and it reads no more than `limit` of them."""
        items = self._query(partition, low, high, Limit=limit, ScanIndexForward=not newest_first)
        return [(Key(partition, i["sk"]["S"]), _parse(kind, i)) for i in islice(items, limit)]

    def written_on(self, days: Iterable[date]) -> Iterator[tuple[Key, str, str]]:
        """As `everything`, for what a report reads and was first written on these days in UTC."""
        seen: set[int] = set()
        for day in days:
            shards = (f"days#{day}#{shard}" for shard in range(_DAY_SHARDS))
            listed = events.in_parallel(lambda shard: list(self._query(shard)), shards)
            names = {row["sk"]["S"] for row in chain.from_iterable(listed)}
            keys = [Key(*name.split("\t")) for name in names if hash(name) not in seen]
            seen.update(map(hash, names))
            for item in chain.from_iterable(events.in_parallel(self._batch, batched(keys, _BATCH))):
                yield _stored(item)

    def list_by_day(self, key: Key, at: float, record: Record) -> None:
        name = "\t".join(key)
        day, shard = datetime.fromtimestamp(at, UTC).date(), crc32(name.encode()) % _DAY_SHARDS
        owner = record.owner if record.owner in name else ""  # so that erasure finds their address
        self.put(Key(f"days#{day}#{shard}", name), Record(expires=record.expires, owner=owner))

    @property
    def _transaction(self) -> Transaction | None:
        transaction = _open.get()
        return transaction if transaction and transaction.table == self.name else None

    @property
    def _in_hand(self) -> Transaction:
        assert self._transaction
        return self._transaction

    def _commit(self, transaction: Transaction) -> Outcome:
        return transaction.commit()

    def _version(self, key: Key) -> Item | None:
        scope, name, transaction = events.current(), (self.name, *key), self._transaction
        if transaction and key in (known := transaction.read | transaction.written):
            return known[key]
        if name in scope.read_ahead:
            item = scope.items[name]
        elif transaction and transaction.hopeful and name in scope.items:
            item, transaction.unproven = scope.items[name], True
        else:
            item = self._fetch([key])[key]
        item = item if item and _alive(item) else None
        self._note(key, item)
        if transaction:
            transaction.read[key] = item
        return item

    def _note(self, place: Place, item: Item | None) -> None:
        scope, name = events.current(), (self.name, *place)
        scope.items[name] = item
        scope.read_ahead.discard(name)

    def _fetch(self, keys: Iterable[Place]) -> dict[Place, Item | None]:
        found: dict[Place, Item | None] = dict.fromkeys(keys)
        if len(found) != 1:
            return found | {(i["pk"]["S"], i["sk"]["S"]): i for i in self._batch(found)}
        [key] = found
        read = aws.client("dynamodb").get_item
        return {key: read(TableName=self.name, Key=key_of(key), ConsistentRead=True).get("Item")}

    def _batch(self, keys: Iterable[Place]) -> list[dict[str, Any]]:
        asked = list(map(key_of, keys))
        wanted: Any = asked and {self.name: {"Keys": asked, "ConsistentRead": True}}
        items: list[dict[str, Any]] = []
        while wanted:
            found = aws.client("dynamodb").batch_get_item(RequestItems=wanted)
            items += filter(_alive, found["Responses"].get(self.name, []))
            if wanted := found.get("UnprocessedKeys"):
                time.sleep(0.1)
        return items

    def _query(
        self, partition: str, low: str = _FIRST, high: str = _LAST, **options: Any
    ) -> Iterator[dict[str, Any]]:
        pages = self._pages(
            "query",
            KeyConditionExpression="pk = :pk AND sk BETWEEN :low AND :high",
            ExpressionAttributeValues={
                ":pk": {"S": partition},
                ":low": {"S": low},
                ":high": {"S": high},
            },
            **options,
        )
        return chain.from_iterable(pages)

    def everything(self, since: float = 0) -> Iterator[tuple[Key, str, str]]:
        """The key, owner and JSON of each record last written from `since` on, in no order.

        It reads the whole table, so no request uses it.
        """
        scans = [
            self._pages(
                "scan",
                Segment=segment,
                TotalSegments=_SCAN_SEGMENTS,
                FilterExpression="written >= :since",
                ExpressionAttributeValues={":since": {"N": str(int(since))}},
            )
            for segment in range(_SCAN_SEGMENTS)
        ]
        while scans:
            pages = events.in_parallel(lambda scan: next(scan, None), scans)
            scans = [scan for scan, page in zip(scans, pages, strict=True) if page is not None]
            for item in chain.from_iterable(filter(None, pages)):
                yield _stored(item)

    def _write(self, key: Key, record: Record) -> None:
        if not record.revision and key.listed_by_day and record.bears_on_reports:
            self.list_by_day(key, time.time(), record)
        item = {
            **key_of(key),
            "format": {"N": str(FORMAT)},
            "revision": {"N": str(record.revision + 1)},
            "stamp": {"S": uuid.uuid4().hex},
            "written": {"N": str(int(time.time()))},
            "owner": {"S": record.owner},
            "data": {"S": record.model_dump_json(exclude={"revision"})},
        }
        if record.expires is not None:
            item["expires"] = {"N": str(record.expires)}
        self._in_hand.written[key] = item
        self._in_hand.undo.append(partial(setattr, record, "revision", record.revision))
        record.revision += 1

    def _pages(self, operation: str, **arguments: Any) -> Iterator[list[dict[str, Any]]]:
        paginator = aws.client("dynamodb").get_paginator(operation)
        for page in paginator.paginate(TableName=self.name, ConsistentRead=True, **arguments):
            yield list(filter(_alive, page["Items"]))


def _stored(item: dict[str, Any]) -> tuple[Key, str, str]:
    return Key(item["pk"]["S"], item["sk"]["S"]), item["owner"]["S"], _data(item)


def _alive(item: dict[str, Any]) -> bool:
    # DynamoDB keeps expired items readable for days.
    return "expires" not in item or int(item["expires"]["N"]) > time.time()


def _data(item: dict[str, Any]) -> str:
    stored_as, data = int(item["format"]["N"]), str(item["data"]["S"])
    if stored_as > FORMAT:
        raise InputError("The table holds records from a later release. Upgrade deskhand.")
    return data if stored_as == FORMAT else migrations.from_format_1(item["pk"]["S"], data)


def _parse[R: Record](kind: type[R], item: dict[str, Any]) -> R:
    record = kind.model_validate_json(_data(item))
    record.revision = int(item["revision"]["N"])
    return record
