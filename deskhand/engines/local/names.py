"""Puts names that the examples use in place of a company's own."""

import re
from difflib import get_close_matches
from functools import lru_cache

from deskhand.config.access import names_of
from deskhand.config.schema import Config
from deskhand.domain.tickets import TICKET_KEY
from deskhand.text.phrases import mentions

_ALIKE, _LONG_NAME = 0.75, 8
_RESPELT = 300  # characters, since every word is compared with every name
_PURPOSE = re.compile(r"^ (?:to|for|so|because) .*?(?= and |[,.;?!]|$)", re.I)
_COMMENT = re.compile(r"(?<=\w HELP-482):.*?(?=[.;?!]|$)")


def with_familiar_names(text: str, config: Config) -> str:
    """For the local router, which cannot know that "Claude" is an app or "OPS-7" a ticket. Each
    becomes the name that its examples use most. What an app is for, or what a comment says, can be
    about anything, so it is left out."""
    text = with_apps_respelt(text, config)
    text = TICKET_KEY.sub(lambda key: "HELP-482" if key[0].isupper() else key[0], text)
    for mention in reversed(mentions(text, names_of(config.access.apps))):
        text = f"{text[: mention.start]}Tableau{_PURPOSE.sub('', text[mention.end :])}"
    return _COMMENT.sub("", text)


def with_apps_respelt(text: str, config: Config) -> str:
    """Mends two swapped letters in an app's name, or one slip in a long one."""
    names = tuple(name for names in names_of(config.access.apps).values() for name in names)
    mended = re.sub(r"[^\W\d]{4,}", lambda word: _mended(word[0], names), text[:_RESPELT])
    return mended + text[_RESPELT:]


@lru_cache(maxsize=4096)  # every start reads thousands of examples, in few words
def _mended(word: str, names: tuple[str, ...]) -> str:
    typed, spelt = word.casefold(), {name.casefold(): name for name in names}
    if typed in spelt or not any(_could_be(name, typed) for name in spelt):  # quicker by far
        return word
    near = get_close_matches(typed, spelt, 1, _ALIKE)
    return spelt[near[0]] if near and _could_be(near[0], typed) else word


def _could_be(name: str, typed: str) -> bool:
    if name[:1] != typed[0] or abs(len(name) - len(typed)) >= 2:
        return False
    return len(name) >= _LONG_NAME or sorted(name) == sorted(typed)
