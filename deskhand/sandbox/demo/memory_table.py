"""A table that gathers its writes, and stores them in bulk. One at a time, moto takes seconds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import batched
from typing import Any

from deskhand.runtime import aws
from deskhand.store.table import Key, Record, Table
from deskhand.store.transaction import Item, Outcome, Place, Transaction


@dataclass(frozen=True)
class MemoryTable(Table):
    """For one writer, and for keys that the real table does not hold yet."""

    items: dict[Place, Item] = field(default_factory=dict)
    counters: dict[Place, tuple[Counter[str], int]] = field(default_factory=dict)

    def list_by_day(self, key: Key, at: float, record: Record) -> None:
        """No report is made of it."""

    def store(self) -> None:
        for batch in batched(self.items.values(), 25):
            puts: Any = [{"PutRequest": {"Item": item}} for item in batch]
            aws.client("dynamodb").batch_write_item(RequestItems={self.name: puts})
        for place, (amounts, expires) in self.counters.items():
            Table(self.name).add_to(Key(*place), amounts, expires)

    def _fetch(self, keys: Iterable[Place]) -> dict[Place, Item | None]:
        return {key: self.items.get(key) for key in keys}

    def _commit(self, transaction: Transaction) -> Outcome:
        for place, item in transaction.written.items():
            if item:
                self.items[place] = item
            else:
                self.items.pop(place, None)
        for place, (amounts, expires) in transaction.added.items():
            self.counters.setdefault(place, (Counter(), expires))[0].update(amounts)
        return "stored"
