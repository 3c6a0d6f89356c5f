"""Finds the mistakes in a service file that would otherwise show only when somebody uses it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from deskhand.config.schema import Config
from deskhand.config.service_templates import (
    Condition,
    as_text,
    has_stray_brace,
    names_in,
    strings_in,
)
from deskhand.config.services import FOR, Conditional, Option, Service, ServiceField
from deskhand.domain.steps import SERVICE

PERSON_DETAILS = ("name", "email", "id", "country", "manager")
_ALWAYS = {"person": PERSON_DETAILS, "requester": PERSON_DETAILS, "today": (), "request": ()}
_RESERVED = (*_ALWAYS, "result", "item", "lines")
_QUEUES = ("general", "hr", "security")

type Known = dict[str, tuple[str, ...] | None]  # each name's details; None: only its system knows
type Mistakes = Iterator[tuple[str, str]]  # the key, and what is wrong with it


def mistakes_in(service: Service, config: Config) -> Mistakes:
    known: Known = dict(_ALWAYS)
    for name in sorted({*service.fields, *service.lookups} & set(_RESERVED)):
        yield name, "this name is taken by a placeholder"
    for name in sorted(service.fields.keys() & service.lookups.keys()):
        yield f"lookups.{name}", "a field has the same name"
    details = {name: _details(field, config) for name, field in service.fields.items()}
    if service.shipped:  # a company's list need not have every key that these can use
        details = dict.fromkeys(details)
    for name, lookup in service.lookups.items():
        if not lookup.call.startswith("GET "):
            yield f"lookups.{name}.call", "a look-up can only GET"
        yield from _placeholders(f"lookups.{name}", [lookup.call, lookup.where], known | details)
        known |= {name: None} if lookup.where else {}
    yield from _field_mistakes(service, config)
    for name, field in service.fields.items():
        yield from _placeholders(f"fields.{name}.ask", field.ask, known)
        known[name] = details[name]
    yield from _approval_mistakes(service, config, known)
    yield from _action_mistakes(service, config, known)
    if service.on and getattr(service.fields.get(service.on), "kind", "") != "date":
        yield "on", f"{service.on} is not a date field"
    if service.hidden and "self" in service.asked_by:
        yield "hidden", 'it cannot be hidden from them while asked_by has "self"'
    for api in sorted(service.apis - config.apis.keys()) if not service.shipped else ():
        yield "api", f"deskhand.toml has no [apis.{api}]"


def list_mistakes(config: Config) -> Mistakes:
    for name, options in config.lists.items():
        yield from ((f"lists.{name}", fault) for fault in repeated_names(options))
    for option in config.lists.get("groups", ()):
        if str(option.details.get("group", "")).casefold() in config.reserved_groups:
            yield "lists.groups", f"{option.name} gives an app or a role, so it cannot be listed"


def _details(field: ServiceField, config: Config) -> tuple[str, ...] | None:
    if field.kind != "choice":
        return PERSON_DETAILS if field.kind == "colleague" else ()
    return tuple({key for each in config.options_of(field) for key in each.details}) or None


def _field_mistakes(service: Service, config: Config) -> Mistakes:
    earlier: set[str] = set()
    dates = {"", "today"}
    for name, field in service.fields.items():
        key, source = f"fields.{name}", field.choices_from
        if name == FOR and (field.kind != "colleague" or not service.for_others):
            yield key, 'it names whom it is for: set kind = "colleague", and asked_by'
        if field.not_before not in dates:
            yield f"{key}.not_before", 'must be "today" or an earlier date field'
        if not set(field.weekdays or ()) <= set(dates) - {"", "today"}:
            yield f"{key}.weekdays", "must be two earlier date fields"
        if field.kind == "end" and name != service.end_field:
            yield f"{key}.kind", "a service has one end"
        if lookup := service.lookups.get(source):
            needed = {each.partition(".")[0] for each in names_in([lookup.call, lookup.where])}
            for later in sorted(needed & service.fields.keys() - earlier):
                yield f"{key}.choices_from", f"its look-up needs {later}, which must come first"
        elif source and source not in config.choice_lists and not service.shipped:
            yield f"{key}.choices_from", f"there is no list or look-up called {source}"
        yield from ((f"{key}.choices", fault) for fault in repeated_names(field.choices))
        earlier.add(name)
        dates |= {name} if field.kind == "date" else set()


def repeated_names(options: tuple[Option, ...]) -> Iterator[str]:
    names = Counter(n for o in options for n in {each.casefold() for each in (o.name, *o.aliases)})
    yield from (f'two are called "{name}"' for name, count in names.items() if count > 1)


def _approval_mistakes(service: Service, config: Config, known: Known) -> Mistakes:
    for number, approval in enumerate(service.approvals, start=1):
        key = f"approvals.{number}"
        yield from _placeholders(f"{key}.ask", approval.ask, known)
        yield from _conditions(key, approval, service, config, known)
        if "requester" in approval.by or SERVICE in approval.by:
            yield f"{key}.by", "nobody approves their own request"
        owned = (
            field.choices_from in service.lookups or any(o.owner for o in config.options_of(field))
            for field in service.fields.values()
        )
        if "owner" in approval.by and not any(owned) and not service.shipped:
            yield f"{key}.by", "no field has choices with an owner"


def _action_mistakes(service: Service, config: Config, known: Known) -> Mistakes:
    for key, deed in service.deeds():
        if isinstance(deed, Conditional):
            yield from _conditions(key, deed, service, config, known)
        elif not service.end_field:
            yield key, 'nothing would undo it: add a field with kind = "end"'
        sent = {"call": deed.call, "json": deed.body, "args": deed.args, "ticket": deed.ticket}
        for part, template in sent.items():
            yield from _placeholders(f"{key}.{part}", template, known)
        known = known | ({"result": None} if deed.api else {})
        yield from _placeholders(f"{key}.each", deed.each, known | {"item": None})
        lines: Known = {"lines": ()} if deed.each else {}
        yield from _placeholders(f"{key}.reply", deed.reply, known | lines)
        if deed.only_reads and not deed.reply:
            yield f"{key}.reply", "a GET needs a reply, or nobody sees its answer"
        if deed.queue not in (*_QUEUES, *config.own_queues):
            yield f"{key}.queue", f"deskhand.toml has no [queues.{deed.queue}]"


def _conditions(
    key: str, part: Conditional, service: Service, config: Config, known: Known
) -> Mistakes:
    """A condition that can never hold would skip an approval in silence."""
    for condition in map(Condition.parse, part.only_if):
        yield from _placeholders(f"{key}.if", f"{{{condition.name}}}", known)
        name, _, detail = condition.name.partition(".")
        if not (field := service.fields.get(name)) or not condition.relation or service.shipped:
            continue
        possible = {as_text(o.details.get(detail or "name", "")) for o in config.options_of(field)}
        possible |= {"yes", "no", "true", "false"} if field.kind == "yes_no" else set()
        if condition.relation not in ("==", "!="):
            if not detail and field.kind not in ("number", "choice"):
                yield f"{key}.if", f'{condition.relation} needs {name} to have kind = "number"'
        elif possible and condition.other.casefold() not in map(str.casefold, possible):
            yield f"{key}.if", f"{condition.name} is never {condition.other}"


def _placeholders(key: str, template: Any, known: Known) -> Mistakes:
    if any(map(has_stray_brace, strings_in(template))):
        yield key, "write only a name between braces, and a brace itself as {{ or }}"
    for placeholder in names_in(template):
        name, _, detail = placeholder.partition(".")
        if name not in known:
            yield key, f"there is no {{{placeholder}}} here. There are: {', '.join(known)}"
        elif detail and (details := known[name]) is not None and detail not in details:
            has = f". It has: {', '.join(sorted(details))}" if details else ""
            yield key, f"{name} has no {detail}{has}"
