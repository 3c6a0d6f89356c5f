"""Learned queues beside a vote of the ten nearest tickets, with each part held back in turn.

python -m benchmarks.queues EXPORT [PARTS]
"""

import random
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deskhand.config.load import assemble, sandbox_settings
from deskhand.engines.local.queue_fitting import fit, vectors_of
from deskhand.engines.local.queue_model import NO_TEAM, Floats32, QueueModel, opening_of
from deskhand.operations import queue_learning
from deskhand.operations.report.alerts import machine_made
from deskhand.operations.report.exports import read_export, whole_text
from deskhand.rag.index.encoder import shared_encoder
from deskhand.runtime.wiring import Wiring
from deskhand.text.redaction import redact

type Guess = tuple[str, float]  # a team, and how sure of it

_SEED = 20270104
_NEIGHBOURS = 10


@dataclass(frozen=True)
class Outcome:
    team: str
    given: str
    guess: Guess
    vote: Guess


def vote(vector: Floats32, known: Floats32, teams: Sequence[str]) -> Guess:
    """Each neighbour's vote weighs as much as it is alike, so that few guesses tie."""
    likeness, votes = known @ vector, dict[str, float]()
    for place in np.argsort(-likeness)[:_NEIGHBOURS]:
        votes[teams[place]] = votes.get(teams[place], 0) + float(likeness[place])
    best = max(votes, key=votes.__getitem__)
    return best, votes[best] / sum(votes.values())


def best_coverage(guesses: Sequence[Guess], teams: Sequence[str]) -> float:
    """The most that any threshold gives a queue with enough precision, chosen with hindsight."""
    sureness = np.array([sure for _, sure in guesses])
    right = np.array([guess == team for (guess, _), team in zip(guesses, teams, strict=True)])
    cuts = (sureness >= threshold for threshold in np.unique(sureness))
    enough = (cut.mean() for cut in cuts if right[cut].mean() >= queue_learning.PRECISION)
    return float(max(enough, default=0))


def main(file: Path, parts: int) -> None:
    wired = Wiring(assemble(sandbox_settings()))
    tickets = queue_learning.exported(read_export(file), wired.config)
    learning = queue_learning.learn(wired, tickets, _quietly)
    usable = {id(trial.ticket) for trial in learning.trials}
    texts = [redact(whole_text(t.summary, t.description)).text for t in tickets]
    subjects = [redact(t.summary).text or text for t, text in zip(tickets, texts, strict=True)]
    teams, every = [ticket.team for ticket in tickets], list(range(len(tickets)))
    vectors, first_lines = vectors_of(texts, shared_encoder().embed)
    subject_vectors = shared_encoder().embed([opening_of(subject) for subject in subjects])

    random.Random(_SEED).shuffle(order := every.copy())
    whole, brief = dict[int, Outcome](), dict[int, Outcome]()
    print("| Held-back tickets | Rows | Coverage | Precision | At 90% | The vote, at 90% |")
    for part in range(parts):
        held = order[part * len(order) // parts : (part + 1) * len(order) // parts]
        past = sorted(set(every) - set(held))
        kept = [n for n in past if id(tickets[n]) in usable]
        model, _ = fit(
            [texts[n] for n in kept],
            (vectors[kept], first_lines[kept]),
            [teams[n] for n in kept],
            queue_learning.PRECISION,
            _quietly,
        )
        known = vectors[past], [teams[n] for n in past]
        for n in held:
            whole[n] = _outcome(model, known, texts[n], vectors[n], teams[n])
            brief[n] = _outcome(model, known, subjects[n], subject_vectors[n], teams[n])
        _print_row(f"Part {part + 1}", [whole[n] for n in held])

    alerts = machine_made([t.summary or t.description for t in tickets], [""] * len(tickets))
    copies, largest = Counter(map(str.casefold, texts)), Counter(teams).most_common(1)[0][0]
    fresh = [whole[n] for n in every if not alerts[n] and copies[texts[n].casefold()] == 1]
    rows = {
        "All": list(whole.values()),
        "Without alerts and repeats": fresh,
        "Without the largest team": [each for each in whole.values() if each.team != largest],
        "Without all three": [each for each in fresh if each.team != largest],
        "All, by the subject alone": list(brief.values()),
    }
    for name, outcomes in rows.items():
        _print_row(name, outcomes)
    elsewhere = [each.given == each.team for each in fresh if each.given not in (NO_TEAM, largest)]
    print(f"Given to a smaller team, without alerts and repeats: {sum(elsewhere)} right", end=" ")
    print(f"of {len(elsewhere)}.\n{learning.model.measured}")


def _outcome(
    model: QueueModel, known: tuple[Floats32, list[str]], text: str, vector: Floats32, team: str
) -> Outcome:
    return Outcome(
        team, model.team_for(text, vector), model.guess(text, vector), vote(vector, *known)
    )


def _print_row(name: str, outcomes: Sequence[Outcome]) -> None:
    right = [each.given == each.team for each in outcomes if each.given]
    teams = [each.team for each in outcomes]
    figures = (
        len(right) / max(len(outcomes), 1),
        sum(right) / max(len(right), 1),
        best_coverage([each.guess for each in outcomes], teams),
        best_coverage([each.vote for each in outcomes], teams),
    )
    print(f"| {name} | {len(outcomes):,} | " + " | ".join(f"{f:.3f}" for f in figures) + " |")


def _quietly(*_: object) -> None:
    pass


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 4)
