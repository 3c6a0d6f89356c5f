"""Whether a request is about somebody other than the person who writes it."""

import re
import tomllib
from collections.abc import Collection
from pathlib import Path

import numpy as np

from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Embed, classifier_for
from deskhand.engines.local.periods import is_about_time

_NOUN = r"(?:(?i:my|our|a|an|the|one of my) )?(?:(?i:new) )?(?P<who>[^\W\d][\w.@'’-]*)"
_AS_OWNER = re.compile(r"\b(?P<who>[^\W\d]\w+)['’]s \w")
# Where somebody stands if it is theirs: after the verb or "for", as an owner, or as the subject.
_PLACES = [
    re.compile(rf"\b(?i:for|give|add|grant|unlock|remove|get|behalf of) (?={_NOUN})"),
    re.compile(rf"\b(?i:need|want|like|have) {_NOUN}(?: \w+)?(?: to be)? (?:\w+ed|put|taken) "),
    _AS_OWNER,
    re.compile(
        rf"(?:^|[,.;:] |\b(?i:hi|and) ){_NOUN}(?: [A-Z]\w+)?,? "
        r"(?i:is (?:locked|unable)|has (?:been|lost|forgot)"
        r"|needs|wants|forgot|lost|can['’]?t|cannot|(?:has )?got locked|would like)"
    ),
]
_THEIRS = re.compile(
    r"\b(?:his|her)\b(?! (?:approval|request|say))|\b(?:for|give|add|grant) (?:him|them)\b", re.I
)
# An owner, and the next two words. After a verb or "for", "her" is the person herself.
_OWNER = re.compile(
    r"(?P<person>\b(?:for|give|add|grant|unlock|remove|get|let|help|put|set) her\b)"
    r"|\b(?:his|her|[^\W\d]\w+['’]s)(?= (?P<owned>[\w-]+(?: [\w-]+)?))",
    re.I,
)
_ASKS_FOR_ONESELF = re.compile(r"\b(?:i|im|ive|me|myself)\b|\bmy\b.*\bmy\b", re.I)
# Where they say nothing of themselves, less shows that it is somebody else's.
_ONESELF = re.compile(r"(?<!one of )\b(?:i|im|ive|me|my|mine|myself)\b|^(?:need|want)\b", re.I)
_LOOSE_PLACES = [
    re.compile(r"\b(?i:one of (?:my|our)(?: team)?|user) (?P<who>[^\W\d]\w*)"),
    re.compile(rf"^{_NOUN} (?i:is|has)\b"),
]
_TWO_WORDS = re.compile(r"\b(?=([^\W\d_]{2,}) ([^\W\d_]{2,})\b)")
_A_BYSTANDER = re.compile(r"\b(?:by|from|with|to|in|on|at|as|like|out of) .*")
_THEIR_OWN_REASON = re.compile(r"\b(?:so|while|because|since|as|when)(?: that)? i\b", re.I)
_ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
_WORD = re.compile(
    r"\b(?P<lead>(?i:my|our|an?|the|new) )*(?P<name>[^\W\d_]+(?:-[^\W\d_]+)?)(?:['’]s\b)?"
)
_NAME_WITHIN = 40  # words
_PERSON_SCORE = 0.5
_DESK_MATTER_SCORE = 0.45
# The worse and the better half of a full name. A rare name is like nothing known, and scores low.
_FULL_NAME_SCORES, _SCORES_AFTER_FOR = (0.3, 0.5), (0.15, 0.3)


class Others:
    def __init__(self, embed: Embed) -> None:
        examples = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
        self._roles = set(examples["roles"])
        people = [*examples["roles"], *examples["names"]]
        self._classifier = classifier_for([people, examples["things"]], embed)
        self._relatives = set(examples["relatives"])
        self._owned = classifier_for([examples["desk_matters"], examples["asides"]], embed)

    def name_in(self, text: str, own_names: Collection[str]) -> str:
        """The first words that look like a colleague's name or address. The directory decides."""
        if address := _ADDRESS.search(text):
            return address[0]
        words = list(_WORD.finditer(text))[:_NAME_WITHIN]
        plain = [word["name"].casefold() for word in words]
        wanted = grammar.content_words(text) - set(own_names)
        places = [
            n
            for n, word in enumerate(words)
            if not word["lead"]
            and not is_about_time(plain[n])
            and grammar.content_words(word["name"]) & wanted
        ]
        if not places:
            return ""
        scores = self._classifier.scores([plain[n] for n in places])[:, 0]
        names = [
            n
            for n, score in zip(places, scores, strict=True)
            if score >= _PERSON_SCORE and plain[n] not in self._roles
        ]
        # Where some of them have capitals, the others are no names.
        names = [n for n in names if words[n]["name"].istitle()] or names
        if not names:
            return ""
        first, second = words[names[0]], words[names[0] + 1 :][:1]
        joined = second and text[first.end("name") : second[0].start()] == " "
        surname = joined and (names[0] + 1 in names or second[0]["name"].istitle())
        return text[first.start("name") : (second[0] if surname else first).end("name")]

    def named_in(self, text: str, own_names: Collection[str]) -> bool:
        """`own_names` are the writer's, and those of the company's apps, in lower case."""
        text = _THEIR_OWN_REASON.split(text)[0]
        impersonal = not _ONESELF.search(text)
        if not impersonal:
            text = _OWNER.sub(lambda m: "the" if self._is_aside(m, own_names) else m[0], text)
        places = _PLACES + _LOOSE_PLACES * impersonal
        found = {m["who"].rstrip(".").casefold() for place in places for m in place.finditer(text)}
        if _ASKS_FOR_ONESELF.search(text):
            found -= self._relatives - {m["who"].casefold() for m in _AS_OWNER.finditer(text)}
        nouns = sorted({re.sub(r"['’]s$", "", noun) for noun in found} - set(own_names))
        if _THEIRS.search(text) or any("@" in noun for noun in nouns):
            return True
        if impersonal and ("their" in text.split() or self._holds_full_name(text, own_names)):
            return True
        return bool(nouns) and bool(self._classifier.scores(nouns)[:, 0].max() >= _PERSON_SCORE)

    def _is_aside(self, owner: re.Match[str], own_names: Collection[str]) -> bool:
        """Tom's password is his to ask about. His kitchen, or that he's away, is background."""
        if owner["person"]:
            return False
        owned = owner["owned"].casefold().split()
        if not set(owned).isdisjoint(own_names):
            return False
        return bool(self._owned.scores(owned)[:, 0].max() < _DESK_MATTER_SCORE)

    def _holds_full_name(self, text: str, own_names: Collection[str]) -> bool:
        """Only at the start: later come signatures, systems and whoever approved it."""
        opening = _A_BYSTANDER.sub("", "".join(grammar.sentences(text)[:1]).casefold())
        wanted = grammar.content_words(opening) - {*own_names, *self._roles}
        for pair in filter(wanted.issuperset, _TWO_WORDS.findall(opening)[:_NAME_WITHIN]):
            needed = _SCORES_AFTER_FOR if f"for {' '.join(pair)}" in opening else _FULL_NAME_SCORES
            if (np.sort(self._classifier.scores(pair)[:, 0]) >= needed).all():
                return True
        return False
