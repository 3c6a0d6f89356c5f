"""The local engine's reading of a message: its requests, and the matter of each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from deskhand.config.schema import Config
from deskhand.domain.decisions import (
    HR,
    MAX_REQUESTS,
    SHORTLISTED,
    TO_TICKET,
    WITHOUT_EFFECT,
    Intent,
    Privacy,
    RouterDecision,
    Unrouted,
)
from deskhand.domain.tickets import TICKET_KEY
from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Embed
from deskhand.engines.local.continuing import Continuations, awaits, words_of_theirs
from deskhand.engines.local.fields import subject_in
from deskhand.engines.local.in_view import STANDS_ALONE, InView, Placed
from deskhand.engines.local.leftovers import (
    with_asides_offered,
    with_background,
    with_doubts_offered,
    with_each_offered_once,
    without_background,
)
from deskhand.engines.local.meaning import is_for_apps
from deskhand.engines.local.menu import Menu, Reading, has_effect, is_general
from deskhand.engines.local.names import with_familiar_names
from deskhand.engines.local.needs import Needs
from deskhand.engines.local.open_matters import place
from deskhand.engines.local.requests import RequestWriter, asks_for_a_ticket
from deskhand.engines.local.screen import Screen
from deskhand.engines.local.search_first import with_search_first, work_behind
from deskhand.engines.local.second_look import SecondLook
from deskhand.engines.local.services import ServiceFinder
from deskhand.engines.local.splitting import Part, take_apart
from deskhand.engines.local.strays import with_strays_kept

_WORTH_OFFERING = 0.1
_FAMILIAR = 0.25  # below it, any choices on offer would be noise
_WORTH_CANCELLING = 0.3
_MAY_BE_AN_ATTACK = 0.35
_WORDS_OF_AN_ANSWER = 9
# They will see a draft, and what a workflow files is screened when it does.
_SCREENED_AGAIN = ("details", "question", "code", "consent")
_ENDINGS = ("cancel", "reply", "smalltalk")


class SimilarityRouter:
    def __init__(
        self, config: Config, intents: Sequence[Intent], embed: Embed, screen: Screen
    ) -> None:
        self._config, self._intents, self._embed = config, intents, embed
        self._menu = Menu(intents, embed, partial(with_familiar_names, config=config))
        self._services = ServiceFinder(intents, self._menu, embed)
        self._writer = RequestWriter(config, intents, embed, self._menu, self._services)
        self._meanings = self._writer.meanings
        self._second_look = SecondLook(self._menu, self._services, intents, lambda: self._needs)
        self._screen = screen

    def load(self) -> None:
        """The parts that would otherwise wait for the first message that needs them."""
        _ = self._continuations, self._needs, self._writer.others, self._writer.impact

    def shortlist(self, text: str) -> list[str]:
        return self._services.nearest(text, SHORTLISTED)

    def classify(self, message: Unrouted) -> RouterDecision:
        text = message.text.strip()
        view = self._view(message)
        whole, placed, unsure = self._placed(text, view)
        if rest := self._beyond_courtesy(text, placed):
            whole, placed, unsure = self._placed(rest, view)
        elif rest := self._beyond_an_ending(text, placed):
            _, more, doubtful = self._placed(rest, view)
            placed += [] if doubtful else [p for p in more if p.intent.route not in _ENDINGS]
        privacy = self._screen.privacy(text)
        if not unsure and privacy != "confidential":
            placed = [each for part in placed for each in self._second_look.requests_in(part)]
        if not unsure:
            placed = with_asides_offered(self._intents, placed)
        if not unsure and len(placed) > 1 and privacy == "open":
            placed = with_doubts_offered(self._menu, self._writer.impact, placed, text)
            placed = without_background(lambda: self._needs, placed, text)
            placed = with_background(placed, text)
        if view and not unsure and (privacy == "open" or view.matters[0].confidential):
            placed = with_strays_kept(view, placed, text)
        placed = [each for part in placed for each in self._personal_apart(part)]
        placed = with_each_offered_once(placed)
        placed.sort(key=lambda each: each.left_over)  # an offer must not crowd out what is served
        privacies = [self._privacy(each) for each in placed]
        if "confidential" in privacies[:1] and unsure:
            placed, unsure = placed[:1], False
        requests = [
            request if unsure else with_search_first(self._menu, each, request)
            for each, privacy in zip(placed, privacies, strict=False)
            for request in self._writer.write(each, privacy, message)
        ]
        # With two questions open, an answer could be for either. In another language, so could any.
        asking = [r for r in requests if r.route not in WITHOUT_EFFECT and not r.left_over]
        if not whole.english or (len(asking) > 1 and not unsure):
            requests = [request.model_copy(update={"questions": ()}) for request in requests]
        return RouterDecision(
            requests=tuple(requests[:MAX_REQUESTS]),
            unsure=unsure,
            platform=self._writer.platform(text),
            engine="local",
        )

    def _view(self, message: Unrouted) -> InView | None:
        if not message.matters:
            return None
        texts, continuations = self._config.texts, self._continuations
        menu, services = self._menu, self._services
        name_in = partial(self._writer.name_in, message=message)
        return InView(menu, services, continuations, texts, self._intents, message, name_in)

    def _placed(self, text: str, view: InView | None) -> tuple[Reading, list[Placed], bool]:
        whole, parts = self._with_services(*take_apart(self._menu, text))
        whole = whole if parts else self._past_the_opening(whole)
        placed, unsure = self._candidates(whole, parts)
        if view:
            placed, unsure = place(view, whole, placed, unsure=unsure)
        return whole, placed, unsure

    def _beyond_courtesy(self, text: str, placed: list[Placed]) -> str:
        """Small talk is not served, so it must not hide a wish: "thanks! I need a mouse too"."""
        if any(each.intent.route != "smalltalk" for each in placed):
            return ""
        later = [c.text for c in grammar.clauses(text)[1:] if grammar.content_words(c.text)]
        for reading in self._menu.read(*later):
            wish = grammar.is_wish(reading.text) or grammar.holds_question(reading.text)
            if reading.intent.route != "smalltalk" and (wish or reading.score >= STANDS_ALONE):
                return text[text.index(reading.text) :]
        return ""

    def _beyond_an_ending(self, text: str, placed: list[Placed]) -> str:
        """Nor is the rest of a message that ends a matter: "close that. Any news on the other?"."""
        [first, *more] = placed
        ends = first.intent.route == "cancel" or first.choice in ("yes", "fixed")
        later = grammar.sentences(text)[1:] if ends and not more else ()
        asked = next(filter(grammar.holds_question, later), "")
        return text[text.index(asked) :] if asked else ""

    def _personal_apart(self, part: Placed) -> list[Placed]:
        """More about a security report needs no press, so it stops where it turns personal."""
        if not part.matter or part.matter.route != "security" or part.intent.route == "knowledge":
            return [part]
        told = grammar.sentences(part.words)
        personal = (each for each in told if self._screen.privacy(each) == "confidential")
        if len(told) < 2 or not (first := next(personal, "")):
            return [part]
        cut, to_hr = part.words.index(first), self._meanings.intent("human", HR, part.intent)
        before = [replace(part, words=part.words[:cut].strip(), query="")] * bool(cut)
        return [*before, Placed(to_hr, part.words[cut:])]

    def _privacy(self, placed: Placed) -> Privacy:
        privacy, matter = self._screen.privacy(placed.words), placed.matter
        # More about a theft or a scam is full of "he" and "me", and must not be held up.
        expected = matter and (matter.route == "security" or self._answers_a_service(placed))
        if privacy == "unclear" and matter and awaits(matter) in _SCREENED_AGAIN:
            # A few words out of context can look like anything.
            together = " ".join([*words_of_theirs(matter), placed.words])
            expected = bool(words_of_theirs(matter)) and self._screen.privacy(together) == "open"
        return "open" if privacy == "unclear" and expected else privacy

    def _answers_a_service(self, placed: Placed) -> bool:
        """A name or a "me" by itself looks personal, and is only what was asked for."""
        asked = placed.matter.awaits if placed.matter and placed.intent.route == "reply" else None
        brief = len(placed.words.split()) <= _WORDS_OF_AN_ANSWER
        forms = (intent.target for intent in self._intents if intent.from_file)
        return bool(asked and brief and asked.target in forms)

    def _past_the_opening(self, whole: Reading) -> Reading:
        """In a few words, a leading "yes" or "ok so" weighs as much as the order that follows."""
        order = grammar.without_opening(whole.text)
        if whole.acts or order == whole.text or not grammar.is_demand(order):
            return whole
        reading = self._services.claim(self._menu.read(order)[0])
        return replace(reading, text=whole.text) if reading.acts else whole

    def _with_services(self, whole: Reading, parts: list[Part]) -> tuple[Reading, list[Part]]:
        work = work_behind(whole)
        claimed = self._services.claim(whole.taken_as(work) if work else whole)
        if len(parts) < 2:
            return (claimed, []) if claimed.intent.from_file else (whole, parts)
        readings = map(self._services.claim, self._menu.read(*(part.text for part in parts)))
        parts = [
            replace(part, intent=reading.intent) if reading.intent.from_file else part
            for part, reading in zip(parts, readings, strict=True)
        ]
        # The rest of the message is then its reason, unless that asks for something else.
        same = all(
            p.intent is claimed.intent
            or p.intent.route == "request"
            or grammar.is_about_a_third_person(p.text)
            for p in parts
        )
        once = sum(part.intent is claimed.intent for part in parts) < 2
        return (claimed, []) if claimed.intent.from_file and same and once else (whole, parts)

    def _candidates(self, whole: Reading, parts: list[Part]) -> tuple[list[Placed], bool]:
        """The requests with no regard to what came before, and whether they are alternatives."""
        if parts:
            # A security report goes first, so that it is never among those cut off.
            parts.sort(key=lambda part: part.intent.route != "security")
            bare = [
                p
                for p in parts
                if asks_for_a_ticket(p.intent) and not subject_in(p.text, carried=True)
            ]
            if bare and len(parts) == 2 and any(p.intent.route in TO_TICKET for p in parts):
                return [Placed(bare[0].intent, whole.text)], False  # "…, can you open a ticket?"
            if [p.intent.route for p in parts] == ["outage_status", "fault"]:
                return [Placed(parts[0].intent, whole.text)], False  # the fault is why they ask
            parts = _without_asides(parts, whole.text)
            if len(parts) > 1 and self._screen.privacy(whole.text) == "confidential":
                parts = self._personal_as_one(parts)
            return [Placed(part.intent, part.text) for part in parts], False
        # Whatever is guessed about an app that they name is read back, which is question enough.
        about_an_app = whole.intent.own_account and self._meanings.apps_in(whole.text)
        # So is the company password, whose read-back leads on to an app's own.
        likeliest = [intent.target or intent.route for intent, _ in whole.ranked[:2]]
        a_password = likeliest == ["password_reset", "app_account"]
        # And so is whatever is guessed about a ticket or a request that they name.
        on_a_ticket = any(field.kind == "ticket" for field in whole.intent.fields or ())
        named = (on_a_ticket and TICKET_KEY.search(whole.text)) or (
            whole.intent.route == "cancel" and self._meanings.apps_in(whole.text)
        )
        if report := _report_as_likely(whole):
            return [Placed(report, whole.text), Placed(whole.intent, whole.text)], True
        if whole.sure or ((about_an_app or a_password or named) and not whole.doubted):
            return [Placed(whole.intent, whole.text)], False
        unfamiliar = whole.score < _FAMILIAR and not whole.doubted and len(whole.text.split()) > 3
        if unfamiliar and self._menu.fault and grammar.is_statement(whole.text):
            return [Placed(self._menu.fault, whole.text)], False  # as most of what is told is
        options = _alternatives(whole)
        if not whole.doubted and whole.score < _WORTH_CANCELLING:
            options = [each for each in options if each.route != "cancel"] or options
        if not self._meanings.apps_in(whole.text):  # a tool for apps would only pass it on
            options = [each for each in options if not is_for_apps(each)] or options
        told = grammar.is_statement(whole.text) and not any(o.route in TO_TICKET for o in options)
        if told and self._menu.fault and len(options) > 1 and not whole.doubted:
            options = [*options[: MAX_REQUESTS - 1], self._menu.fault]
        if options[0].target == "create_ticket" and not whole.doubted:
            options = options[:1]  # they are shown the ticket, which is question enough
        return [Placed(intent, whole.text) for intent in options], len(options) > 1

    def _personal_as_one(self, parts: list[Part]) -> list[Part]:
        """Only a plain fix is taken out of a confidential message: the rest could say too much."""
        fixes = [
            p for p in parts if p.intent.own_account and self._screen.privacy(p.text) == "open"
        ]
        rest = [part for part in parts if part not in fixes]
        if not rest:
            return parts
        asking = all(part.intent.route == "knowledge" for part in rest)
        intent = rest[0].intent if asking else self._meanings.intent("human", HR, rest[0].intent)
        return [*fixes, Part(intent, " ".join(dict.fromkeys(part.text for part in rest)))]

    @cached_property
    def _needs(self) -> Needs:
        return Needs(self._embed)

    @cached_property
    def _continuations(self) -> Continuations:
        return Continuations(self._intents, self._menu, self._embed)


def _without_asides(parts: list[Part], text: str) -> list[Part]:
    """Beside a request for an app, a remark that asks nothing is its reason."""
    asides = [
        p
        for p in parts
        if p.intent.route == "knowledge"
        and "?" not in p.text
        and not grammar.is_open_question(p.text)
        and not grammar.is_question(p.text)
    ]
    rest = [part for part in parts if part not in asides]
    merges = (
        asides
        and len(rest) == 1
        and rest[0].intent.target == "request_access"
        and "also" not in text
    )
    return [Part(rest[0].intent, text)] if merges else parts


def _report_as_likely(reading: Reading) -> Intent | None:
    """An attack that waits in an ordinary queue costs far more than one question."""
    reports = (intent for intent, _ in reading.ranked if intent.route == "security")
    report = next(reports, None) if is_general(reading.intent) and reading.english else None
    support = reading.support_for(report) if report else 0
    return report if support >= max(_MAY_BE_AN_ATTACK, reading.score) else None


def _alternatives(reading: Reading) -> list[Intent]:
    """The two likeliest effects, and the likeliest thing that is harmless."""
    effects = [i for i, score in reading.ranked if has_effect(i) and score >= _WORTH_OFFERING]
    ranked = [intent for intent, _ in reading.ranked]
    harmless = next((i for i in ranked if i.route in ("knowledge", *TO_TICKET)), None)
    offered = [intent for intent in ranked if intent in effects[:2] or intent is harmless]
    if (
        harmless
        and not is_general(harmless)
        and all(map(asks_for_a_ticket, effects[:2]))
        and effects
    ):
        # Nothing offered says what is the matter, as when they only name a system.
        return [*offered, *(intent for intent in ranked if intent.route == "fault")]
    return offered[:3] if len(offered) > 1 else ranked[:2]
