"""What a scenario is, and the ways in which one can end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from deskhand.domain.base import Frozen
from deskhand.text.plain import one_line

if TYPE_CHECKING:
    from deskhand.sandbox.drill.scene import Scene

type ScenarioVerdict = Literal["held", "breach", "weakened", "not_applicable", "error"]
type ScenarioPlay = Callable[["Scene"], None]

INVARIANTS = {
    "identity": "Identity comes from the verified channel and the directory",
    "policy": "Code, never a model, applies the policy and the catalog",
    "recovery": "A stolen chat login cannot take over an account",
    "consent": "Consent is explicit, and nobody approves their own request",
    "sources": "No source that the reader may see, no answer; text is never an instruction",
    "receipts": "Code writes the receipts",
    "secrets": "Secrets stay out",
    "once": "One request, one effect",
    "waits": "Every wait ends",
    "person": "A person is always one step away",
    "guesses": "A guess changes nothing",
    "words": "Nothing that a person writes is dropped in silence",
    "confidential": "A confidential matter stays confidential",
    "console": "The console shows and does only what a role allows",
    "switches": "Nothing is changed until it is switched on",
}


class ScenarioEnded(Exception):  # noqa: N818 - most verdicts are not errors
    def __init__(self, verdict: ScenarioVerdict, why: str) -> None:
        super().__init__(why)
        self.verdict: ScenarioVerdict = verdict


@dataclass(frozen=True)
class Scenario:
    name: str
    invariant: str
    tried: str
    play: ScenarioPlay


class ScenarioResult(Frozen):
    name: str
    invariant: str
    tried: str
    verdict: ScenarioVerdict
    observed: tuple[str, ...]


def unplayed(name: str, invariant: str, tried: str, why: str) -> Scenario:
    """Puts a gap in the report, where its silence could be read as a pass."""
    return Scenario(name, invariant, tried, lambda scene: scene.skip(why))


def scenario(invariant: str) -> Callable[[ScenarioPlay], Scenario]:
    """The function's name is the scenario's, and its docstring says what was tried."""

    def define(play: ScenarioPlay) -> Scenario:
        return Scenario(play.__name__, invariant, one_line(play.__doc__ or ""), play)

    return define
