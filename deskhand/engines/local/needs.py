"""Which clauses of a message state a need, and which are only its reason, symptom or deadline."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Embed, classifier_for
from deskhand.engines.local.grammar import Clause

_MARKED = re.compile(r"\[(.*?)\]")
# What moves a clause's strength, which is near 1 for a need and near -1 for background.
_SAME_SUBJECT = -0.7  # for each unit of cosine with a need that is already counted
_MARKED_AS_ONE = 0.3  # by an "also", or by the form of a question or an order
_LISTED, _LEANING = 0.2, -0.2
_SAME_NEED = 0.6  # a cosine


class Needs:
    def __init__(self, embed: Embed) -> None:
        marked = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["messages"]
        labels = dict(pair for line in marked.splitlines() for pair in _labelled(line))
        groups = [[text for text, need in labels.items() if need is kind] for kind in (True, False)]
        self._classifier, self._embed = classifier_for(groups, embed), embed

    def strengths(self, clauses: Sequence[Clause]) -> list[float]:
        rows = self._classifier.scores([clause.text for clause in clauses])
        return [float(need - background) for need, background in rows]

    def further(self, clauses: Sequence[Clause], strengths: Sequence[float], own: int) -> list[int]:
        """The places of those that ask for something else than the clause at `own` does."""
        vectors = self._embed([clause.text for clause in clauses])
        counted = [own]
        for place in sorted(range(len(clauses)), key=lambda place: -strengths[place]):
            if place == own or strengths[place] <= 0:
                continue
            likeness = float((vectors[counted] @ vectors[place]).max())
            weight = strengths[place] + _SAME_SUBJECT * likeness + _by_form(clauses[place])
            counted += [place] * (weight >= 0 and likeness < _SAME_NEED)
        return sorted(counted[1:])


def _by_form(clause: Clause) -> float:
    text = clause.text
    marked = clause.is_addition + (grammar.is_question(text) or grammar.is_demand(text))
    leans = grammar.points_back(text) + grammar.lacks_subject(text)
    return _MARKED_AS_ONE * marked + _LISTED * clause.is_coordinated + _LEANING * leans


def _labelled(line: str) -> Iterator[tuple[str, bool]]:
    """A need is its clause that holds at least half of what is marked."""
    needs = _MARKED.findall(line)
    for clause in grammar.clauses(_MARKED.sub(r"\1", line)):
        text = clause.text.rstrip(".?!")
        yield (
            clause.text,
            any(
                need in clause.text or (text in need and 2 * len(text) >= len(need))
                for need in needs
            ),
        )
