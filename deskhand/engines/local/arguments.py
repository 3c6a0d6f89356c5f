"""The arguments of a request, or of a reply to a form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache

from deskhand.config.access import App
from deskhand.config.schema import Config
from deskhand.domain.decisions import Intent, Unrouted
from deskhand.domain.forms import FormField
from deskhand.engines.local import grammar
from deskhand.engines.local.fields import FieldReader, in_reach
from deskhand.engines.local.in_view import Placed
from deskhand.engines.local.menu import Menu
from deskhand.engines.local.names import with_apps_respelt
from deskhand.engines.local.periods import period_in
from deskhand.text import phrases

_WORDS_OF_A_CORRECTION = 9


@dataclass(frozen=True)
class ArgumentReader:
    config: Config
    intents: Sequence[Intent]
    menu: Menu
    name_in: Callable[[str], str]  # of a colleague
    apps_in: Callable[[str], list[App]]

    def read(self, intent: Intent, placed: Placed, message: Unrouted) -> list[dict[str, object]]:
        asking = placed.matter.awaits if placed.matter and intent.route == "reply" else None
        if asking and asking.kind == "field":
            intent = next((each for each in self.intents if each.target == asking.target), intent)
        if not intent.fields:
            return [{}]
        texts = self.config.texts
        now = message.profile.now if message.profile else datetime.now(UTC)
        name_in = cache(self.name_in) if intent.from_file else lambda _: ""
        near = asking.first_day if asking else None
        reader = FieldReader(texts, now, words_of_asking(intent), name_in, near)
        asked = asking.about if asking else ""
        fields = intent.fields
        text = placed.query or placed.words
        if (
            len(text.split()) <= _WORDS_OF_A_CORRECTION
            and phrases.mentioned(text, {"correcting": texts.words("correcting")}, texts)
            and self.apps_in(text)
        ):
            asked, fields = "", tuple(field for field in fields if field.kind != "text")
        if asking and asking.kind == "field" and not asked:  # it corrects a read-back
            asked = _field_corrected(fields, text, now)
            fields = tuple(f for f in fields if not asked or f.name == asked)
            if text.islower() and "@" not in text:  # any odd word would pass for a name
                fields = tuple(field for field in fields if field.kind != "colleague")
        fields = tuple(in_reach(fields, asked))
        respelt = reader.read(
            [f for f in fields if f.kind == "choice"], with_apps_respelt(text, self.config)
        )
        every = [respelt[0] | args for args in reader.read(fields, text, asked)]
        if any(field.kind == "period" for field in fields) and not self.menu.is_english(text):
            every = [{"until": "unclear"} | args for args in every]  # it may well hold a limit
        return every[: 1 if asking else None]


def _field_corrected(fields: Sequence[FormField], text: str, now: datetime) -> str:
    """A brief message about a time can only be for the form's one field for a time."""
    timed = [field for field in fields if field.kind in ("period", "date")]
    brief = len(text.split()) <= _WORDS_OF_A_CORRECTION
    ends = len(timed) == 1 and timed[0].kind == "period" and not grammar.tells_a_start(text)
    named = isinstance(period_in(text, now, asked=True), date)
    return timed[0].name if brief and ends and named else ""


def words_of_asking(intent: Intent) -> frozenset[str]:
    """Those that recur in its examples, and so say nothing about this one request."""
    seen: set[str] = set()
    again: set[str] = set()
    for example in intent.examples:
        again |= seen & (own := grammar.content_words(example))
        seen |= own
    return frozenset(seen | grammar.content_words(intent.when) if intent.from_file else again)
