"""Corrects an intent by what the screen and the catalog know, and the examples cannot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from deskhand.config.access import App, names_of
from deskhand.config.schema import Config
from deskhand.domain.decisions import HR, Intent, Privacy
from deskhand.domain.tickets import TICKET_KEY
from deskhand.engines.local import grammar
from deskhand.engines.local.arguments import words_of_asking
from deskhand.engines.local.continuing import awaits
from deskhand.engines.local.in_view import Placed
from deskhand.engines.local.menu import Menu, is_general
from deskhand.engines.local.names import with_apps_respelt
from deskhand.engines.local.others import Others
from deskhand.text import phrases

_MAY_BE_LOCKED = 0.2
_KEPT_IF_PERSONAL = ("knowledge", "reply", "action", "workflow")  # the desk then offers HR as well


@dataclass(frozen=True)
class Meanings:
    config: Config
    intents: Sequence[Intent]
    menu: Menu
    others: Callable[[], Others]  # loaded when it is first needed

    def of(self, placed: Placed, privacy: Privacy, message: str) -> Intent:
        intent, words, apps = placed.intent, placed.words, self._apps_meant(placed, message)
        if privacy == "confidential" and intent.route not in _KEPT_IF_PERSONAL:
            return self.intent("human", HR, intent)
        if any(app.own_sign_in for app in apps) and self._is_lock_out(intent, words):
            return self.intent("app_account", "", intent)
        if self._wants_the_app(placed, apps):
            return self.intent("action", "request_access", intent)
        reset = self.intent("workflow", "password_reset", intent)
        no_system = not apps and grammar.content_words(words) <= words_of_asking(reset)
        if intent.route == "app_account" and no_system:
            return reset
        gives_up = intent.route == "cancel" and apps and "request" not in words
        if gives_up and not self._is_under_way(placed, apps):
            return self.intent("action", "remove_access", intent)
        return intent

    def apps_in(self, text: str) -> list[App]:
        plain = with_apps_respelt(TICKET_KEY.sub("", text), self.config)  # JIRA-7 names no app
        return phrases.named_in(plain, names_of(self.config.access.apps))

    def intent(self, route: str, target: str, otherwise: Intent) -> Intent:
        return next((i for i in self.intents if (i.route, i.target) == (route, target)), otherwise)

    def _apps_meant(self, placed: Placed, message: str) -> list[App]:
        if placed.follows:  # its query names the app that they were talking about
            return self.apps_in(placed.query or placed.words)
        leans = placed.intent.target == "password_reset" and grammar.points_back(placed.words)
        before = message.partition(placed.words)[0] if leans else ""
        return self.apps_in(placed.words) or self.apps_in(before)[-1:]

    def _wants_the_app(self, placed: Placed, apps: list[App]) -> bool:
        intent, words = placed.intent, placed.words
        if is_general(intent) or intent.route == "knowledge":
            return bool(apps) and grammar.asks_just_for(words, [apps[0].name, *apps[0].aliases])
        on_behalf = intent.from_file and is_for_apps(intent) and not intent.own_account
        own = on_behalf and grammar.is_about_the_speaker(words) and not placed.matter
        return own and not self.others().named_in(words, [app.name.casefold() for app in apps])

    def _is_under_way(self, placed: Placed, apps: list[App]) -> bool:
        matter = placed.matter
        if not matter or not (matter.ticket or awaits(matter)):
            return False
        earlier = self.apps_in(" ".join(said.text for said in matter.history))
        return any(app in apps for app in earlier)

    def _is_lock_out(self, intent: Intent, words: str) -> bool:
        of_access = intent.target in ("enable_tool_access", "remove_access")
        if intent.route not in ("cancel", "fault") and not of_access:
            return intent.target == "password_reset"
        return any(
            each.route == "app_account" and (intent.route != "fault" or score >= _MAY_BE_LOCKED)
            for each, score in self.menu.read(words)[0].ranked[: 2 + (intent.route == "fault")]
        )


def is_for_apps(intent: Intent) -> bool:
    return any(field.name == "app" for field in intent.fields or ())
