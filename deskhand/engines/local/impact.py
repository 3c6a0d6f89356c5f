"""Whether somebody says that a fault stops their work. It only sets the urgency of a draft."""

import tomllib
from pathlib import Path
from typing import Literal

from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Embed, classifier_for

type Impact = Literal["blocked", "coping", ""]

_KINDS: tuple[Impact, ...] = ("blocked", "coping", "")
_STATED = 0.45
_CLAUSES = 8  # the last ones: what it means for them follows what happens


class ImpactReader:
    def __init__(self, embed: Embed) -> None:
        examples = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
        self._classifier = classifier_for([examples[kind or "neither"] for kind in _KINDS], embed)

    def read(self, text: str) -> Impact:
        """Empty if they do not say. A way round it outweighs any urgency."""
        clauses = [c.text for c in grammar.clauses(text)[-_CLAUSES:] if " " in c.text.strip()]
        rows = self._classifier.scores(clauses) if clauses else ()
        stated = {_KINDS[row.argmax()] for row in rows if row.max() >= _STATED}
        return "coping" if "coping" in stated else "blocked" if "blocked" in stated else ""
