"""A service: one kind of request, in one file. See docs/services.md."""

import re
from collections.abc import Iterator
from datetime import time
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    model_validator,
)

from deskhand.config.base import Email, SecretRef, Section, Url
from deskhand.config.mcp import HeaderName, Text
from deskhand.config.service_templates import Condition, Value, Values
from deskhand.domain.steps import Approvers, as_tuple

WORKFLOW = "service"  # the one state machine
FOR = "for"  # the field that names whom it is for
IN_THEIR_WORDS = ("reason", "details")  # text fields that a whole message can answer
CALL_API, FILE_TICKET, CANCEL_ORDER = "call_service_api", "file_service_ticket", "cancel_order"


def _checked(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.strip(), re.ASCII):
            raise ValueError(advice)
        return text.strip()

    return AfterValidator(check)


def _condition(text: str) -> str:
    Condition.parse(text)
    return text


Key = Annotated[
    str, _checked(r"[a-z][a-z0-9_]{0,39}", "use up to 40 lower-case letters, digits and _")
]
HttpCall = Annotated[
    str,
    _checked(
        r"(GET|POST|PUT|PATCH|DELETE) /[^\s#]*", 'write a method and a path, as in "POST /members"'
    ),
]
Relation = Annotated[
    str, _checked(r"self|manager|hr|group:.+", 'use "self", "manager", "hr" or "group:NAME"')
]
Conditions = Annotated[
    tuple[Annotated[str, AfterValidator(_condition)], ...], BeforeValidator(as_tuple)
]


class Option(Section):
    """One of a field's choices. Any further key is there for placeholders, as in {mailbox.id}."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    __pydantic_extra__: dict[str, Value]

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    aliases: tuple[Text, ...] = ()
    owner: Annotated[tuple[Email, ...], BeforeValidator(as_tuple)] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_its_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str | int | float) else given

    @property
    def details(self) -> dict[str, Value]:
        return {**(self.model_extra or {}), "name": self.name, "owner": ", ".join(self.owner)}


class ApiSettings(Section):
    """One of the company's HTTP APIs, under [apis.NAME]."""

    url: Url | None = None
    sandbox: bool = False
    title: str = ""  # as people know the system
    headers: dict[HeaderName, SecretRef] = {}
    username: str = ""  # for Basic authentication; it may be a secret reference
    password: SecretRef | None = None
    timeout_seconds: float = Field(default=8, gt=0, le=15)

    @model_validator(mode="after")
    def _is_somewhere(self) -> Self:
        if bool(self.url) == self.sandbox:
            raise ValueError("needs either url, or sandbox = true")
        return self


class ServiceField(Section):
    ask: Text
    label: str = ""
    kind: Literal["text", "number", "date", "yes_no", "colleague", "choice", "end"] = "text"
    choices: tuple[Option, ...] = ()
    choices_from: str = ""  # a list of deskhand.toml, or one of this file's look-ups
    synonyms: tuple[Text, ...] = ()  # a looked-up choice that has one in its name answers to all
    optional: bool = False
    min: float | None = None
    max: float | None = None
    not_before: str = ""  # "today", or an earlier date field
    weekdays: tuple[str, str] | None = None  # two earlier date fields: it counts the days between

    @model_validator(mode="before")
    @classmethod
    def _kind_follows_from_choices(cls, given: Any) -> Any:
        listed = isinstance(given, dict) and (given.get("choices") or given.get("choices_from"))
        return {"kind": "choice", **given} if listed else given

    @model_validator(mode="after")
    def _settings_fit_its_kind(self) -> Self:
        if (self.kind == "choice") != bool(self.choices) + bool(self.choices_from):
            raise ValueError("a choice, and only a choice, has either choices or choices_from")
        if self.kind != "number" and (self.min, self.max, self.weekdays) != (None,) * 3:
            raise ValueError('min, max and weekdays go with kind = "number"')
        if self.synonyms and not self.choices_from:
            raise ValueError("synonyms go with choices_from. Give other choices aliases")
        if self.kind != "date" and self.not_before:
            raise ValueError('not_before goes with kind = "date"')
        return self


class Lookup(Section):
    api: Text
    call: HttpCall
    items: str = ""  # where the list is in the answer
    where: dict[str, str] = {}  # with it, the one item that matches
    name: str = "name"  # the key that names an item, for choices
    keep_minutes: float = Field(default=0, ge=0, le=1440)


class Conditional(Section):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    only_if: Conditions = Field(default=(), alias="if")

    def applies(self, values: Values, *, in_doubt: bool) -> bool:
        verdicts = [Condition.parse(text).holds(values) for text in self.only_if]
        return all(in_doubt if verdict is None else verdict for verdict in verdicts)


class ApprovalRule(Conditional):
    by: Approvers
    ask: str = ""  # said to the approver, below the request
    sensitive: bool = False
    fallback: bool = True


class Deed(Section):
    """What an action, or its undoing, does."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    api: str = ""
    call: HttpCall | None = None
    body: JsonValue = Field(default=None, alias="json")
    items: str = ""
    each: str = ""  # a line for each of the answer's items
    tool: str = ""
    args: dict[str, JsonValue] = {}
    ticket: str = ""  # its subject
    queue: str = "general"
    reply: str = ""

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if sum(map(bool, (self.api, self.tool, self.ticket))) != 1:
            raise ValueError("needs exactly one of api, tool and ticket")
        if bool(self.api) != bool(self.call):
            raise ValueError("api and call go together")
        if not self.api and (self.body is not None or self.items or self.each):
            raise ValueError("json, items and each go with api")
        if self.args and not self.tool:
            raise ValueError("args go with tool")
        return self

    @property
    def tool_name(self) -> str:
        return self.tool or (CALL_API if self.api else FILE_TICKET)

    @property
    def only_reads(self) -> bool:
        return (self.call or "").startswith("GET ")


class ServiceAction(Deed, Conditional):
    undo: Deed | None = None


class Service(Section):
    name: Key
    shipped: bool = False
    title: Text  # as in "your shared mailbox access"
    when: Text
    examples: tuple[Text, ...] = Field(min_length=1)
    label: str = ""
    groups: Annotated[tuple[Text, ...], BeforeValidator(as_tuple)] = ()  # of those who may ask
    asked_by: Annotated[tuple[Relation, ...], BeforeValidator(as_tuple)] = Field(
        default=("self",), min_length=1
    )
    stands_in_for: str = ""  # a tool that acts only for whoever is writing
    hidden: bool = False  # from the person whom it is for
    code: bool = False
    confirm: bool = True
    lookups: dict[Key, Lookup] = {}
    fields: dict[Key, ServiceField] = Field(default={}, max_length=12)
    approvals: Annotated[tuple[ApprovalRule, ...], BeforeValidator(as_tuple)] = Field(
        default=(), max_length=8
    )
    on: str = ""  # the date field on which the actions are due
    at: time = time(0)
    actions: Annotated[tuple[ServiceAction, ...], BeforeValidator(as_tuple)] = Field(
        min_length=1, max_length=10
    )

    @property
    def for_others(self) -> bool:
        return self.asked_by != ("self",)

    @property
    def asks_for_proof(self) -> bool:
        return self.code or bool(self.approvals)

    @property
    def only_reads(self) -> bool:
        """It can be answered at once."""
        waits = self.asks_for_proof or self.on or self.for_others or not self.actions
        return not waits and all(action.only_reads for action in self.actions)

    @property
    def end_field(self) -> str:
        return next((name for name, field in self.fields.items() if field.kind == "end"), "")

    def deeds(self) -> Iterator[tuple[str, Deed]]:
        """Each with its key in the file."""
        for number, action in enumerate(self.actions, start=1):
            key = f"actions.{number}" if len(self.actions) > 1 else "action"
            yield key, action
            if action.undo:
                yield f"{key}.undo", action.undo

    @property
    def apis(self) -> set[str]:
        used = {deed.api for _, deed in self.deeds()} | {each.api for each in self.lookups.values()}
        return used - {""}

    def label_of(self, name: str) -> str:
        own = self.fields[name].label if name in self.fields else ""
        return own or name.replace("_", " ").capitalize()
