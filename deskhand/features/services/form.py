"""Fills in a service's form from a call's arguments, and asks for what is missing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from dateutil.rrule import DAILY, rrule

from deskhand.config.service_templates import Condition, Value, as_text, fill, names_in
from deskhand.config.services import FOR, IN_THEIR_WORDS, Option, Service, ServiceField
from deskhand.domain.decisions import Request
from deskhand.domain.forms import NOTE, TYPED, FormLine
from deskhand.domain.outgoing import Call, InputForm, Offer, Serve
from deskhand.domain.receipts import Receipt
from deskhand.features.access.durations import end_of
from deskhand.features.services import answers, calls, people
from deskhand.features.services.answers import FieldAnswer, Read, Unanswered
from deskhand.features.services.inputs import inputs_for
from deskhand.store.orders import Order
from deskhand.text.phrases import as_called, words_of
from deskhand.text.plain import clip, one_line
from deskhand.tools.tool import Context, amend

ASK = "?"  # as an argument: they want to be asked for it again
_FORM_SHOWN = "$form"
_WORDS_OF_A_CORRECTION = 8


class UnfinishedError(Exception):
    """The form gets no further than this question or refusal."""

    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt


class Form:
    def __init__(self, service: Service, args: Mapping[str, Any], context: Context) -> None:
        self._service, self._args = service, args
        self._typed = str(args.get(TYPED) or "")  # it counts once, so no button carries it on
        self._context = _given(context, **{TYPED: ""}) if self._typed else context
        self._texts, self._subject = context.texts, context.person
        self._now = datetime.now(context.config.company.zone_of(context.person))
        self._answers: dict[str, FieldAnswer] = {}
        self._values: dict[str, Value] = {
            "today": self._now.date().isoformat(),
            "request": one_line(context.invocation.asker.text),
            **people.details("requester", context.person),
        }
        self._counted: dict[str, str] = {}  # the days that each count was given for
        self._asked_of: Sequence[Option] = ()  # the choices of the field in hand
        self._placeholders = _placeholders_of(service)

    def complete(self) -> Order:
        service = self._service
        self._find_subject()
        for name, asked in service.fields.items():
            if name != FOR:
                self._take(name, asked)
        self._look_up(self._placeholders)
        shown = (f"- {line.label}: {one_line(line.value)}" for line in self.lines())
        zone, last_day = self._context.config.company.zone_of(self._subject), self._day(service.on)
        later = last_day and last_day > datetime.now(zone).date()
        end = self._day(service.end_field)
        return Order(
            service=service,
            subject=self._subject,
            values=self._values,
            summary="\n".join(shown),
            due=datetime.combine(last_day, service.at, zone).timestamp()
            if last_day and later
            else 0,
            ends=end_of(end, zone) if end else 0,
        )

    @property
    def owners(self) -> tuple[str, ...]:
        return next((each.owners for each in self._answers.values() if each.owners), ())

    @property
    def arguments(self) -> dict[str, str]:
        """What gives exactly this order again."""
        kept = {name: answer.kept_as for name, answer in self._answers.items()}
        kept |= self._counted | {FOR: self._subject.email}
        return dict.fromkeys([*self._service.fields, *[TYPED] * bool(self._typed)], "") | kept

    def lines(self, their_words: str = "") -> list[FormLine]:
        keeps_capital = self._texts.language == "de"  # as its nouns do
        return [
            FormLine(
                label=(label := self._texts.translated(self._service.label_of(name))),
                value=as_called(answer.shown, answer.aliases, their_words),
                button=self._texts(
                    "service.change", label=label if keeps_capital else label.lower()
                )
                if name != FOR
                else self._texts("choice.for_other"),
                blank={name: ASK},
            )
            for name, answer in self._answers.items()
        ]

    def button(self, name: str, label: str, answers: Mapping[str, str]) -> Offer:
        """It fills in the form, and confirms nothing."""
        call = self._context.invocation.call.given(**answers)
        return Offer(id=name, label=label, action=Call(call=call, sure=False))

    def something_else(self, label: str = "choice.instead") -> Offer:
        other = Serve(request=Request(route="request", text=""))
        return Offer(id="instead", label=self._texts(label), action=other)

    def look_it_up(self) -> Offer:
        question = Request(route="knowledge", text=self._context.invocation.asker.text)
        return Offer(
            id="search", label=self._texts("service.look_it_up"), action=Serve(request=question)
        )

    def _find_subject(self) -> None:
        service, context, said = self._service, self._context, self._said(FOR)
        own = not said and self._args.get(FOR) != ASK and "self" in service.asked_by
        if not own and said != context.person.email:
            named = people.called(context.services, said)
            theirs = [
                p for p in named if people.may_ask_for(service, context.person, p, context.config)
            ]
            if named and not theirs and len(named) <= people.MOST_NAMESAKES:
                raise self._refusal("service.not_theirs", name=named[0].name)
            crowd = len(named) > people.MOST_NAMESAKES
            read = answers.colleague(said, named if crowd else theirs, self._texts)
            asked = service.fields.get(FOR) or ServiceField(ask=self._texts("service.for_whom"))
            self._answers[FOR], self._subject = self._or_ask(FOR, asked, read), theirs[0]
        elif "self" not in service.asked_by:
            raise self._refusal("service.not_for_oneself")
        self._values |= people.details("person", self._subject) | people.details(FOR, self._subject)

    def _take(self, name: str, asked: ServiceField) -> None:
        said = self._said(name)
        if asked.optional and self._args.get(name) != ASK and said in ("", answers.NO_END):
            self._values |= dict.fromkeys([name, *self._details_of(name)], "")
            return
        answer = self._answers[name] = self._or_ask(name, asked, self._read(name, asked, said))
        if self._context.config.options_of(asked):  # not every choice need have every key
            self._values |= dict.fromkeys(self._details_of(name), "")
        self._values[name] = answer.value
        self._values |= {f"{name}.{key}": value for key, value in answer.details.items()}

    def _details_of(self, name: str) -> set[str]:
        return {each for each in self._placeholders if each.startswith(f"{name}.")}

    def _read(self, name: str, asked: ServiceField, said: str) -> Read:
        texts, now = self._texts, self._now
        match asked.kind:
            case "text" if name in IN_THEIR_WORDS and said.casefold() in texts.words("yes"):
                return Unanswered()  # it was meant for something else
            case "text":
                return answers.text(said, texts)
            case "number":
                return self._number(name, asked, said)
            case "yes_no":
                return answers.yes_no(said, texts)
            case "date":
                earliest = answers.earliest_for(asked, self._values, now.date())
                read = answers.day(said, earliest, now, texts)
                follows = asked.not_before in self._answers
                return answers.or_same_day(read, said, earliest, texts) if follows else read
            case "end":
                return answers.end(said, self._day(self._service.on) or now.date(), now, texts)
            case "colleague":
                if said.casefold() in texts.words("oneself"):
                    said = self._context.person.email
                return answers.colleague(said, people.called(self._context.services, said), texts)
        options = self._asked_of = self._options(name, asked)
        if name not in self._args and asked.choices_from in self._service.lookups:
            # No engine knew these choices when it read their message.
            named = answers.options_named(self._context.invocation.asker.text, options)
            said = named[0].name if len(named) == 1 else ""
        elif said and asked.choices_from in self._service.lookups:
            said = self._corrected(name, said, options)
        return answers.choice(said, options, texts)

    def _corrected(self, name: str, said: str, options: Sequence[Option]) -> str:
        """A brief reply that names another of a look-up's choices puts it in the place of this."""
        if self._args.get(NOTE) and self._typed in str(self._args[NOTE]):
            return said
        brief = 0 < len(self._typed.split()) <= _WORDS_OF_A_CORRECTION
        chosen = answers.options_named(said, options)
        named = answers.options_named(self._typed, options) if brief else []
        if len(others := [each for each in named if each not in chosen]) != 1:
            return said
        self._context = _given(self._context, **{name: others[0].name})
        return others[0].name

    def _number(self, name: str, asked: ServiceField, said: str) -> Read:
        """A count of days is worked out, and again once the days have changed. They can put it
        right on the read-back. A count of anything else, such as hours, is asked for."""
        first, last = map(self._day, asked.weekdays or ("", ""))
        if not (first and last):
            return answers.number(said, asked, self._texts)
        span = self._counted[f"${name}"] = f"{first}/{last}"
        if said and self._args.get(f"${name}", span) in (span, ""):
            return answers.number(said, asked, self._texts)
        self._context = _given(self._context, **{name: "", f"${name}": ""})
        days = str(sum(day.weekday() < 5 for day in rrule(DAILY, first, until=last)))
        in_days = "days" in words_of(fill(asked.ask, self._values))
        counted = answers.number(days, asked, self._texts)
        shown = self._service.confirm and self._args.get(name) != ASK
        if in_days and shown and isinstance(counted, FieldAnswer):
            return counted
        return Unanswered(buttons={days: days} | ({"0.5": "0.5"} if first == last else {}))

    def _options(self, name: str, asked: ServiceField) -> Sequence[Option]:
        if not (lookup := self._service.lookups.get(asked.choices_from)):
            return self._context.config.options_of(asked)
        self._look_up(names_in([lookup.call, lookup.where]))
        keys = {each.partition(".")[2] for each in self._details_of(name)}
        if options := calls.options(self._context.services, lookup, self._values, keys):
            return [answers.with_synonyms(option, asked.synonyms) for option in options]
        raise self._refusal("service.no_choices")

    def _look_up(self, placeholders: Iterable[str]) -> None:
        for name in dict.fromkeys(each.partition(".")[0] for each in placeholders):
            if (lookup := self._service.lookups.get(name)) and name not in self._values:
                self._look_up(names_in([lookup.call, lookup.where]))
                if (item := calls.one_item(self._context.services, lookup, self._values)) is None:
                    system = self._context.services.apis[lookup.api].name
                    raise self._refusal("service.no_record", system=system)
                self._values |= {name: ""} | calls.picked(name, item, self._placeholders)

    def _or_ask(self, name: str, asked: ServiceField, read: Read) -> FieldAnswer:
        if not isinstance(read, Unanswered):
            return read
        buttons = read.buttons | ({self._texts("service.skip"): ""} if asked.optional else {})
        offers = [
            self.button(f"pick{number}", clip(label, 75), {name: answer})
            for number, (label, answer) in enumerate(buttons.items())
        ]
        if asked.kind == "choice" or not self._answers:
            listed = asked.kind == "choice"
            offers.append(self.something_else("choice.unlisted" if listed else "choice.instead"))
        lead = "" if self._answers or read.problem else self._lead()
        text = " ".join(
            filter(
                None,
                (
                    lead,
                    read.problem,
                    fill(self._texts.translated(asked.ask), self._values),
                    read.hint,
                ),
            )
        )
        picks = tuple(offer.id for offer in offers[: len(buttons)])
        if read.problem or _FORM_SHOWN in self._args:
            raise UnfinishedError(self._context.ask(name, text, *offers))
        raise UnfinishedError(self._with_form(name, text, offers, picks))

    def _with_form(
        self, name: str, text: str, offers: Sequence[Offer], picks: tuple[str, ...]
    ) -> Receipt:
        """The question, and all that is still open as one form. That is offered once."""
        service, texts = self._service, self._texts
        missing = {
            key: each
            for key, each in service.fields.items()
            if key not in self._answers and (key == name or not self._said(key))
            if key != FOR or key == name
        }
        options = {
            key: self._context.config.options_of(each) or (self._asked_of if key == name else ())
            for key, each in missing.items()
        }
        inputs = inputs_for(service, missing, options, texts)
        needed = [box for box in inputs if not box.optional]
        if len(needed) < 2 or name not in (box.name for box in inputs):
            return self._context.ask(name, text, *offers)
        shown = _given(self._context, **{_FORM_SHOWN: True})
        submit = Offer(
            id="submit",
            label=texts("service.submit"),
            action=Call(call=shown.invocation.call, sure=False),
            style="primary",
            lapses=True,
        )
        lead = texts("service.fill_in", title=service.title)
        form = InputForm(text=lead, inputs=inputs, submit=submit, replaces=picks)
        return amend(shown.ask(name, text, *offers), form=form)

    def _lead(self) -> str:
        """The first question says what the desk takes them to want."""
        return self._texts("service.lead", title=self._service.title)

    def _refusal(self, key: str, /, **values: str) -> UnfinishedError:
        text = self._texts(key, title=self._service.title, **values)
        if self._service.hidden:  # an ordinary ticket would give it away
            return UnfinishedError(
                Receipt(outcome="refused", text=text, offers=(self._context.person_offer(),))
            )
        return UnfinishedError(Receipt(outcome="refused", text=text, goes_on_as="request"))

    def _said(self, name: str) -> str:
        said = self._args.get(name)
        if str(said).casefold() in self._texts.words("oneself") and name == FOR:
            return self._context.person.email
        text = as_text(said).strip() if isinstance(said, bool | int | float | str) else ""
        return "" if text == ASK else text

    def _day(self, name: str) -> date | None:
        return date.fromisoformat(str(said)) if (said := self._values.get(name)) else None


def _given(context: Context, **args: Any) -> Context:
    call = context.invocation.call.given(**args)
    return replace(context, invocation=context.invocation.model_copy(update={"call": call}))


def _placeholders_of(service: Service) -> set[str]:
    parts = service.model_dump(include={"lookups", "fields", "approvals", "actions"})
    conditions = (text for each in (*service.approvals, *service.actions) for text in each.only_if)
    return {*names_in(parts), *(Condition.parse(text).name for text in conditions)}
