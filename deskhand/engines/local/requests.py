"""Writes out a request once it is placed: its subject, fields, questions and search."""

import re
from collections.abc import Sequence
from functools import cached_property, partial

from deskhand.config.schema import Config
from deskhand.domain.decisions import (
    HR,
    TO_TICKET,
    WITHOUT_EFFECT,
    Intent,
    OpenMatter,
    Privacy,
    Question,
    Request,
    Route,
    Unrouted,
)
from deskhand.engines.local import grammar
from deskhand.engines.local.arguments import ArgumentReader
from deskhand.engines.local.classifier import Embed
from deskhand.engines.local.continuing import awaits, listens, without_lead_in, words_of_theirs
from deskhand.engines.local.fields import subject_in
from deskhand.engines.local.first_aid import first_aid_question
from deskhand.engines.local.impact import Impact, ImpactReader
from deskhand.engines.local.in_view import Placed
from deskhand.engines.local.meaning import Meanings, is_for_apps
from deskhand.engines.local.menu import REPORTS_TROUBLE, Menu, is_general
from deskhand.engines.local.others import Others
from deskhand.engines.local.runners_up import runner_up
from deskhand.engines.local.services import ServiceFinder
from deskhand.text import phrases
from deskhand.text.applicability import COMPUTERS

_PLEASANTRIES = 3  # sentences
_DESCRIBED_WORDS = {"fault": 25, "request": 14, "app_account": 20}  # an agent can start on these
_WORDS_OF_SHOUTING = 4  # "urgent!" by itself gives no reason
_WORDS_OF_A_REPORT = 6
_VAGUE, _PLAINLY_WORK = 0.3, 0.45
_IF_ASKED = 0.52  # for a service: a question is seldom a request
_CLEARLY_NO_WORK = 0.45
_FILES_A_TICKET = ("create_ticket", "create_incident")
_AN_ERROR = re.compile(r"\b(?:0x\w+|[A-Z]{1,5}[-_]?\d{2,}|error \S*\d)|[\"“'].{6,}[\"”']")


class RequestWriter:
    def __init__(
        self,
        config: Config,
        intents: Sequence[Intent],
        embed: Embed,
        menu: Menu,
        services: ServiceFinder,
    ) -> None:
        self._config, self._intents, self._embed = config, intents, embed
        self._menu, self._services = menu, services
        self.meanings = Meanings(config, intents, menu, lambda: self.others)

    def write(self, placed: Placed, privacy: Privacy, message: Unrouted) -> list[Request]:
        intent = self.meanings.of(placed, privacy, message.text)
        words, matter = placed.words, placed.matter
        carried = asks_for_a_ticket(intent) and intent.target != HR
        subject = subject_in(self._past_pleasantries(words), carried=carried)
        subject = subject_in(placed.focus) or placed.focus or subject
        impact = self._impact(intent, words, matter)
        if matter and intent.route in (*TO_TICKET, "knowledge"):
            subject = matter.subject or subject
        idle = intent.route in ("smalltalk", "cancel", "approvals")
        personal = intent.own_account or intent.route == "app_account"
        for_other = personal and self._is_for_other(words, message)
        otherwise = self._otherwise(intent, placed.focus or words, message)
        filed_as = self.meanings.intent(otherwise, "", intent) if otherwise else intent
        services = self._in_trouble(intent, subject if carried else placed.query or words, message)
        request = Request(
            route=intent.route,
            target=intent.target,
            text=self._query(intent, words, placed.query),
            words=grammar.with_its_joint(words, message.text),
            matter=matter.id if matter else "",
            choice=placed.choice,
            sure=False,
            otherwise="reply" if placed.falls_back else otherwise,
            perhaps=self._perhaps(filed_as, placed, message),
            perhaps_about=placed.perhaps_about.id if placed.perhaps_about else "",
            follows=placed.follows.id if placed.follows else "",
            left_over=placed.left_over,
            topic=placed.topic,
            privacy="open" if idle else privacy,
            for_other=for_other,
            other=self.name_in(words, message) if for_other else "",
            service=next(iter(services), ""),
            also_down=tuple(services[1:]),
            subject="" if idle or (carried and matter and matter.subject) else subject,
            urgent=impact == "blocked",
            can_wait=impact == "coping",
            questions=self._questions(filed_as, words, matter),
        )
        if intent.target == HR and request.privacy == "open" and subject and not matter:
            request = request.model_copy(update={"target": "", "privacy": "unclear"})
        every = self._arguments(intent, placed, message)
        return [request.model_copy(update={"args": args}) for args in every]

    def _impact(self, intent: Intent, words: str, matter: OpenMatter | None) -> Impact:
        if not matter and len(words.split()) <= _WORDS_OF_SHOUTING:
            return ""
        if self._says("said_urgent", words):
            return "blocked"
        drafting = matter and awaits(matter) == "details" and matter.route == "fault"
        if not (drafting or (intent.route == "fault" and not matter)):
            return ""
        texts, asked = self._config.texts, matter.history[-1:] if matter else ()
        if any(texts("intake.ask_impact") in said.text for said in asked):
            openings = (clause.text.split()[0] for clause in grammar.clauses(words))
            if any(word.casefold() in texts.words("yes") for word in openings):
                return "blocked"
        return self.impact.read(words)

    def _past_pleasantries(self, words: str) -> str:
        """A greeting or a cry for help makes a poor subject, where something follows it."""
        opening = grammar.sentences(words)[: _PLEASANTRIES + 1]
        readings = self._menu.read(*opening) if len(opening) > 1 else []
        idle = [r.intent.route == "smalltalk" or r.intent == self._person for r in readings]
        # So does a preamble, where a later sentence is plainly about work.
        plain = [is_general(r.intent) and r.score >= _PLAINLY_WORK for r in readings]
        for reading, is_idle in zip(readings, idle, strict=True):
            vague = any(plain) and (
                reading.score < _VAGUE or reading.intent.route in WITHOUT_EFFECT
            )
            if not (is_idle or vague):
                return words[words.index(reading.text) :]
        return words

    @cached_property
    def _person(self) -> Intent | None:
        return next((i for i in self._intents if (i.route, i.target) == ("human", "")), None)

    def _perhaps(self, intent: Intent, placed: Placed, message: Unrouted) -> Request | None:
        matter = placed.matter
        route = matter.route if matter and intent.route == "reply" else intent.route
        words = ". ".join([*words_of_theirs(matter), placed.words])
        if matter and matter.ticket and intent.route == "reply":  # should it be a new request
            route, words = "request", placed.words
        elif matter and matter.ticket:
            return None
        if route == "knowledge" and not matter:
            meant = self._services.near_miss(words, _IF_ASKED)
        elif route in TO_TICKET and not intent.target:
            meant = runner_up(self._menu, self._services, words, wish=route == "request")
            # A wish that names an app of the catalog is likelier for that than for anything else.
            named = route == "request" and self.meanings.apps_in(words)
            kept = meant and (meant.from_file or meant.route == "security" or is_for_apps(meant))
            if named and not kept:
                meant = self.meanings.intent("action", "request_access", meant or intent)
        else:
            return None
        if (
            not meant
            or meant is intent
            or (is_for_apps(meant) and not self.meanings.apps_in(words))
        ):
            return None
        instead = Placed(meant, words)
        if self.meanings.of(instead, "open", message.text) is not meant:
            return None  # such as the company password, where they name a system with its own
        return Request(
            route=meant.route,
            target=meant.target,
            text=self._query(meant, words, ""),
            args=self._arguments(meant, instead, message)[0],
            sure=False,
            for_other=meant.own_account and self._is_for_other(words, message),
            other=self.name_in(words, message) if meant.own_account else "",
        )

    def _otherwise(self, intent: Intent, words: str, message: Unrouted) -> Route | None:
        """Whoever tells of something, and asks nothing, wants it seen to."""
        tells = len(words.split()) >= _WORDS_OF_A_REPORT and not grammar.is_phrase(words)
        wishes = any(grammar.asks_to_have(clause.text) for clause in grammar.clauses(words))
        # To refuse somebody who says what they need costs far more than to offer a ticket.
        needs = intent.route == "out_of_scope" and any(
            grammar.is_wish(clause.text) for clause in grammar.clauses(words)[1:]
        )
        if intent.route in ("knowledge", "out_of_scope") and (wishes or needs):
            return "request"
        report = intent.route == "knowledge" and tells
        # In the middle of a conversation, little is really off topic.
        aside = intent.route == "out_of_scope" and any(map(listens, message.matters[-1:]))
        if not (report or aside) or grammar.holds_question(words):
            return None
        [reading] = self._menu.read(words)
        general = (each.route for each, _ in reading.ranked if is_general(each))
        return None if reading.score >= _CLEARLY_NO_WORK else next(general, None)

    def _query(self, intent: Intent, words: str, completed: str) -> str:
        if intent.route == "security":  # first aid is for the kind of thing, not for its details
            return first_aid_question(self._menu, words)
        return completed or (without_lead_in(words) if intent.route == "knowledge" else words)

    def _arguments(
        self, intent: Intent, placed: Placed, message: Unrouted
    ) -> list[dict[str, object]]:
        name_in = partial(self.name_in, message=message)
        reader = ArgumentReader(
            self._config, self._intents, self._menu, name_in, self.meanings.apps_in
        )
        return reader.read(intent, placed, message)

    def _is_for_other(self, words: str, message: Unrouted) -> bool:
        theirs = grammar.is_about_a_third_person(words) and not grammar.tells_of_oneself(words)
        return theirs or self.others.named_in(words, self._not_colleagues(message))

    def name_in(self, words: str, message: Unrouted) -> str:
        return self.others.name_in(words, self._not_colleagues(message))

    def _not_colleagues(self, message: Unrouted) -> list[str]:
        names = [name for known in self._config.service_names().values() for name in known]
        names += [
            n for each in self._config.lists.values() for o in each for n in (o.name, *o.aliases)
        ]
        own = " ".join([message.profile.name if message.profile else "", *names])
        return own.casefold().split()

    def _in_trouble(self, intent: Intent, words: str, message: Unrouted) -> list[str]:
        trouble = intent.route == "fault" or intent.target in (*REPORTS_TROUBLE, *_FILES_A_TICKET)
        if intent.route != "outage_status" and (not trouble or grammar.is_question(words)):
            return []
        known = self._config.service_names(message.outages)
        plurals = {name: (*names, *(f"{n}s" for n in names)) for name, names in known.items()}
        # In "raise a Jira for my mouse, it has died", the trouble is what is told.
        told = [c.text for c in grammar.clauses(words) if not grammar.is_demand(c.text)]
        named = phrases.named_in(", ".join(told) or words, plurals)
        return named if len(named) == 1 or set(named) <= set(message.outages) else []

    def _questions(
        self, intent: Intent, words: str, matter: OpenMatter | None
    ) -> tuple[Question, ...]:
        """The general ones that their words so far do not seem to answer."""
        said = ". ".join([*words_of_theirs(matter), words])
        route = matter.route if matter and intent.route == "reply" else intent.route
        if route not in TO_TICKET or intent.target:
            route = (
                "request" if intent.target in ("request_access", "check_tool_access") else "fault"
            )
        if (intent.route == "request" and intent.target) or intent.target == "remove_access":
            return ()
        brief = len(said.split()) < _DESCRIBED_WORDS[route]
        if route != "fault":
            return (Question(topic="details" if route == "request" else "account"),) * brief
        vague = brief and not _AN_ERROR.search(said) and not self._says("said_error", said)
        topics = ["symptom"] * vague
        if not self._says("said_when", said):
            topics.append("when" if self.impact.read(said) else "impact")
        return tuple(Question(topic=topic) for topic in topics)

    def _says(self, kind: str, text: str) -> bool:
        texts = self._config.texts
        return bool(phrases.mentioned(text, {kind: texts.words(kind)}, texts))

    def platform(self, text: str) -> str:
        texts = self._config.texts
        computers = COMPUTERS
        return phrases.mentioned(text, {p: texts.words(f"platform_{p}") for p in computers}, texts)

    @cached_property
    def others(self) -> Others:
        return Others(self._embed)

    @cached_property
    def impact(self) -> ImpactReader:
        return ImpactReader(self._embed)


def asks_for_a_ticket(intent: Intent) -> bool:
    return intent.route == "human" or intent.target in _FILES_A_TICKET
