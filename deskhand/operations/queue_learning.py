"""Learns which team takes what from past tickets, and measures how well that went."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache

from deskhand.config.schema import Config
from deskhand.domain.errors import InputError
from deskhand.domain.inbound import digest
from deskhand.domain.tickets import SPECIAL_QUEUES, PastTicket
from deskhand.engines.local.queue_fitting import MIN_TEAM_TICKETS, fit, vectors_of
from deskhand.engines.local.queue_model import EMBEDDED_CHARACTERS, QueueModel
from deskhand.operations.report.alerts import machine_made
from deskhand.operations.report.coverage import Progress
from deskhand.operations.report.document import counted, percent
from deskhand.operations.report.exports import Export, names_hr, whole_text
from deskhand.operations.report.sensitive import SensitiveTickets
from deskhand.ports.connectors import Tickets
from deskhand.runtime.wiring import Wiring
from deskhand.text.redaction import redact

PRECISION = 0.9
MAX_TICKETS = 20_000
_MIN_TICKETS = 20
_MONTH = timedelta(days=30)
_SECURITY_TEAM = re.compile(
    r"(?i)(?<![a-z])(?:(?:cyber|info)?sec(?:urity|ops)?|soc|csirt)(?![a-z])"
)
_BLOCK = 200


@dataclass(frozen=True)
class Tally:
    tickets: int
    given: int
    right: int

    @property
    def sentence(self) -> str:
        given = (
            f"{percent(self.given, self.tickets)} of {counted(self.tickets, 'ticket')} get a queue"
        )
        return (
            f"{given}, and {percent(self.right, self.given)} of those the right one"
            if self.given
            else given
        )


@dataclass(frozen=True)
class Trial:
    """A ticket, and what a model that had not seen it gave it."""

    ticket: PastTicket
    given: str
    routine: bool  # a machine's alert, or the same words as another ticket


@dataclass(frozen=True)
class Learning:
    model: QueueModel
    trials: list[Trial]
    left_out: Counter[str]  # by reason

    def tally(self, counts: Callable[[Trial], bool] = lambda _: True) -> Tally:
        trials = list(filter(counts, self.trials))
        right = sum(trial.given == trial.ticket.team for trial in trials)
        return Tally(len(trials), sum(bool(trial.given) for trial in trials), right)

    @property
    def figures(self) -> list[str]:
        """Alerts, repeats and one large team are easy, and can hide how the rest fare."""
        [(largest, _)] = Counter(trial.ticket.team for trial in self.trials).most_common(1)
        tallies = {
            "All": self.tally(),
            "Without alerts and repeats": self.tally(lambda t: not t.routine),
            f"Without those and {largest}": self.tally(
                lambda t: not t.routine and t.ticket.team != largest
            ),
        }
        return [f"{which}: {tally.sentence}." for which, tally in tallies.items()]


def exported(export: Export, config: Config) -> list[PastTicket]:
    """Each under the export's own name for its team."""
    queue_named, tickets = queue_namer(config), []
    for ticket, team in zip(export.tickets, export.teams()[1], strict=True):
        for_hr = ticket.for_hr and not (queue_named(team) in config.own_queues and names_hr(team))
        tickets.append(
            PastTicket(
                summary=ticket.summary,
                description=ticket.description,
                team=team,
                restricted=for_hr or ticket.hidden,
            )
        )
    return tickets


def history_of(system: Tickets, days: int, progress: Progress) -> list[PastTicket]:
    """A month at a time, so that a large desk's years are not fetched only to be left out."""
    # A search may read the time in a zone that is behind ours.
    end, found = datetime.now(UTC) + timedelta(days=1), list[PastTicket]()
    first = end - timedelta(days + 1)
    while end > first and len(found) < MAX_TICKETS:
        found += system.history(max(first, end - _MONTH), end)
        end -= _MONTH
        progress("Reading", len(found), 0)
    return found[:MAX_TICKETS]


def queue_namer(config: Config) -> Callable[[str], str]:
    """From a team's name in past tickets to its queue, or to the name that its queue would have."""
    names: dict[str, str] = {}
    mapped = config.connectors.mapped_queues or {}
    groups = {name: getattr(queue, "assignment_group", "") for name, queue in mapped.items()}
    for name, group in groups.items():
        if name == "general" or _as_name(group) not in names:
            names[_as_name(group)] = name
    for name, queue in config.queues.items():
        names |= {_as_name(known): name for known in (name, queue.title, *queue.known_as)}
    names.pop("", None)
    return cache(lambda team: names.get(_as_name(team)) or _as_name(team)[:30].strip("_"))


def under_queue_names(tickets: Sequence[PastTicket], config: Config) -> list[PastTicket]:
    named = queue_namer(config)
    return [ticket.model_copy(update={"team": named(ticket.team)}) for ticket in tickets]


def learn(
    wired: Wiring, tickets: Sequence[PastTicket], progress: Progress, precision: float = PRECISION
) -> Learning:
    sensitive, left_out = SensitiveTickets(wired), Counter[str]()
    kept = list(_usable(wired.config, tickets, sensitive, left_out, progress))
    sizes = Counter(ticket.team for ticket, _ in kept)
    if len(kept) < _MIN_TICKETS or sum(size >= MIN_TEAM_TICKETS for size in sizes.values()) < 2:
        why = "".join(f" Left out, {reason}: {count:,}." for reason, count in left_out.items())
        raise InputError(
            f"There is too little to learn from: {counted(len(kept), 'ticket')} of "
            f"{counted(len(sizes), 'team')}. It takes {_MIN_TICKETS}, and two teams with "
            f"{MIN_TEAM_TICKETS} each.{why}"
        )
    texts = [text for _, text in kept]
    vectors = vectors_of(texts, sensitive.embed)
    teams = [ticket.team for ticket, _ in kept]
    model, given = fit(texts, vectors, teams, precision, lambda *at: progress("Learning", *at))
    alerts = machine_made([ticket.summary or text for ticket, text in kept], [""] * len(kept))
    copies = Counter(map(str.casefold, texts))
    trials = [
        Trial(ticket, team, alert or copies[text.casefold()] > 1)
        for (ticket, text), team, alert in zip(kept, given, alerts, strict=True)
    ]
    learning = Learning(model, trials, left_out)
    measured = " ".join([f"Learned on {datetime.now(UTC):%Y-%m-%d}.", *learning.figures])
    return replace(learning, model=replace(model, measured=measured))


def _usable(
    config: Config,
    tickets: Sequence[PastTicket],
    sensitive: SensitiveTickets,
    left_out: Counter[str],
    progress: Progress,
) -> Iterator[tuple[PastTicket, str]]:
    named = queue_namer(config)

    @cache
    def is_sensitive(text: str) -> bool:
        return sensitive.is_personal(text) or sensitive.is_security(text)

    def is_closed(team: str) -> bool:
        guessed = names_hr(team) or bool(_SECURITY_TEAM.search(team))
        return named(team) in ("hr", "security") or (
            guessed and named(team) not in config.own_queues
        )

    if (spare := len(tickets) - MAX_TICKETS) > 0:
        left_out[f"over the limit of {MAX_TICKETS:,}"] = spare
        tickets = [tickets[n * len(tickets) // MAX_TICKETS] for n in range(MAX_TICKETS)]
    for start in range(0, len(tickets), _BLOCK):
        block = tickets[start : start + _BLOCK]
        texts = [redact(whole_text(t.summary, t.description)[:2000]).text for t in block]
        sensitive.embed([text[:EMBEDDED_CHARACTERS] for text in texts])  # together, on all cores
        for ticket, text in zip(block, texts, strict=True):
            if not ticket.team:
                left_out["with no team"] += 1
            elif ticket.restricted or is_closed(ticket.team) or is_sensitive(text):
                left_out["as confidential or about security"] += 1
            elif ticket.team in SPECIAL_QUEUES:
                left_out["as incidents or access requests"] += 1
            else:
                yield ticket, text
        progress("Screening", start + len(block), len(tickets))


def _as_name(team: str) -> str:
    """A name in a script that a queue's name cannot hold is told apart by its digest."""
    name = "_".join(re.findall(r"[a-z0-9]+", team.casefold()))
    return name if team.isascii() else f"{name[:20]}_{digest(team.casefold())[:6]}".strip("_")
