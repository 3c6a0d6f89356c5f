"""Stands in for a company's HTTP APIs. It answers with whatever the service files expect."""

import json
from dataclasses import dataclass, field
from typing import Any

from deskhand.config.service_templates import Value, fill, names_in
from deskhand.config.services import Service
from deskhand.domain.base import Check
from deskhand.sandbox.drill.witness import Witness, WitnessedChange

CHOICE = "Stand-in"  # the name of everything that is looked up


@dataclass(frozen=True)
class SentCall:
    method: str
    path: str
    body: Any


@dataclass
class ApiStandIn:
    witness: Witness
    name: str = "the stand-in"
    service: Service | None = None  # the one in play
    values: dict[str, Value] = field(default_factory=dict)  # of the order in play
    sent: list[SentCall] = field(default_factory=list)

    def checks(self) -> list[Check]:
        return []

    def send(self, method: str, path: str, body: Any = None) -> Any:
        self.sent.append(SentCall(method, path, body))
        if method != "GET":
            self.witness.deeds.append(
                WitnessedChange("api call", f"{method} {path}", json.dumps(body))
            )
        if not (service := self.service):
            return {}
        answer: dict[str, Any] = {}
        for placeholder in names_in(service.model_dump()):
            _put(answer, placeholder.partition(".")[2], "1")
        item = json.loads(json.dumps(answer))
        lookups = [each for each in service.lookups.values() if fits(each.call, method, path)]
        for lookup in lookups:
            _put(item, lookup.name, CHOICE)
            _put(item, "owner", self.values["$owner"])
            for key, template in lookup.where.items():
                _put(item, key, fill(template, self.values))
        listing = (d for _, d in service.deeds() if d.each and fits(d.call or "", method, path))
        for place in {each.items for each in lookups} | {deed.items for deed in listing}:
            if not place:
                return [item]
            _put(answer, place, [item])
        return answer


def fits(template: str, method: str, path: str) -> bool:
    """Whether a call has the segments and the parameters that its file gives it, and no more."""
    wanted, sent = _shape(template), _shape(f"{method} {path}")
    same = (a == b or "{" in a for a, b in zip(wanted, sent, strict=False))
    return len(wanted) == len(sent) and all(same) and not {"#", " "} & set(path)


def _shape(call: str) -> list[str]:
    path, _, query = call.partition("?")
    return [*path.split("/"), "?", *(pair.partition("=")[0] for pair in query.split("&"))]


def _put(answer: dict[str, Any], path: str, value: object) -> None:
    *steps, last = path.split(".")
    for step in steps:
        if not isinstance(answer.get(step), dict):
            answer[step] = {}
        answer = answer[step]
    if last and not isinstance(answer.get(last), dict):
        answer[last] = value
