"""`deskhand queues` and `deskhand eval queues`."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from pydantic import BaseModel

from deskhand.cli.reporting import shown_progress
from deskhand.cli.scoring import means, minimums_in, read_rows, report
from deskhand.cli.screen import printable
from deskhand.config.load import CONFIG_FILE
from deskhand.config.models import ModelSettings
from deskhand.config.queues import LEARNED_FILE
from deskhand.config.schema import Config
from deskhand.domain.errors import InputError
from deskhand.domain.tickets import PastTicket
from deskhand.engines.local.queue_model import opening_of
from deskhand.operations import queue_learning
from deskhand.operations.queue_learning import Learning
from deskhand.operations.report.coverage import Progress
from deskhand.operations.report.document import counted, percent
from deskhand.operations.report.exports import read_export
from deskhand.operations.setup import load
from deskhand.rag.index.encoder import shared_encoder
from deskhand.runtime.paths import writing
from deskhand.runtime.wiring import Wiring
from deskhand.sandbox.logs import send_logs_to
from deskhand.text.redaction import redact


class QueuedText(BaseModel):
    text: str
    queue: str | None = None


def learn(options: Namespace) -> None:
    send_logs_to(None)
    if not 0.5 <= options.precision < 1:
        raise InputError("--precision is a share from 0.5 to below 1, such as 0.95.")
    if not 1 <= options.days <= 3650:
        raise InputError("--days is a number from 1 to 3650.")
    wired = Wiring(config := load(options.folder))
    with shown_progress() as progress:
        if options.file:
            export = read_export(options.file, options.column)
            past = queue_learning.exported(export, config)
            print(printable(f"Teams are read from the column “{export.teams()[0]}”."))
        else:
            past = _history(wired, options.days, progress)
        renamed = queue_learning.under_queue_names(past, config)
        learning = queue_learning.learn(wired, renamed, progress, options.precision)
    names = {new.team: old.team for old, new in zip(past, renamed, strict=True)}
    print(printable("\n".join(_readout(learning, config, names))))
    if not learning.tally().given:
        raise InputError(
            f"No queue could be given with {options.precision:.0%} precision, so nothing was "
            "saved. Learn from more tickets, or join teams that share their work with known_as."
        )
    if not (options.folder / CONFIG_FILE).exists():
        print(f"\nNothing was saved, since there is no {CONFIG_FILE} here: see `deskhand init`.")
        return
    file = options.folder / LEARNED_FILE
    with writing(file):
        (draft := file.with_suffix(".part")).write_bytes(learning.model.to_bytes())
        draft.replace(file)
    print(f"\nSaved {file}, which holds no ticket's text. `deskhand publish` sends it.")


def choose(options: Namespace) -> None:
    chooser = Wiring(load(options.folder)).queue_chooser
    if failed := [check for check in chooser.checks() if check.result == "failed"]:
        raise InputError(f"{failed[0].detail} {failed[0].fix}")
    print(chooser.choose(redact(options.text).text) or "general (no queue is sure)")


def evaluate_queues(options: Namespace) -> int:
    send_logs_to(None)
    config, minimums = load(options.folder), minimums_in(options.min)
    rows, wired = read_rows(options.file, QueuedText), Wiring(config)
    texts = [redact(row.text.strip()).text for row in rows]
    if options.history:
        past = queue_learning.exported(read_export(options.history, options.column), config)
        with shown_progress() as progress:
            model = queue_learning.learn(wired, past, progress).model
        vectors = shared_encoder().embed([opening_of(text) for text in texts])
        given = list(map(model.team_for, texts, vectors))
    else:
        given = list(map(wired.queue_chooser.choose, texts))
    named = queue_learning.queue_namer(config)
    pairs = list(zip(rows, given, strict=True))
    scores = means(
        coverage=("given a queue", map(bool, given)),
        precision=(
            "of those, given the right one",
            (named(row.queue) == named(queue) for row, queue in pairs if queue and row.queue),
        ),
    )
    results = [{"text": row.text, "queue": queue} for row, queue in pairs]
    local = config.model_copy(update={"model": ModelSettings()})
    return report(local, options.out, results, scores, [], minimums)


def _history(wired: Wiring, days: int, progress: Progress) -> list[PastTicket]:
    if wired.config.connectors.tickets in (None, "sandbox") or not wired.connectors.tickets:
        raise InputError("No real ticket system is set as connectors.tickets. Name an export.")
    return queue_learning.history_of(wired.connectors.tickets, days, progress)


def _readout(learning: Learning, config: Config, names: dict[str, str]) -> Iterator[str]:
    sizes = Counter(trial.ticket.team for trial in learning.trials)
    usable = {*config.own_queues, "general"}
    yield f"Learned from {counted(sizes.total(), 'ticket')} of {counted(len(sizes), 'team')}."
    yield from (f"Left out, {why}: {count:,}." for why, count in learning.left_out.items())
    yield "\nEach ticket was then given to a model that had not seen it:"
    yield from (f"  {line}" for line in learning.figures)
    given = Counter(trial.given for trial in learning.trials if trial.given)
    right = Counter(t.given for t in learning.trials if t.given == t.ticket.team)
    yield f"\n{'Queue':<31}{'Tickets':>8}{'Given':>8}{'Right':>8}"
    for team, count in given.most_common():
        note = "" if team in usable else "  not set up, so never given"
        yield f"{team:<31}{sizes[team]:>8,}{count:>8,}{percent(right[team], count):>8}{note}"
    if missing := [team for team, _ in given.most_common() if team not in usable]:
        ready = [team for team in given if team in usable]
        now = queue_learning.Tally(
            sizes.total(), sum(given[t] for t in ready), sum(right[t] for t in ready)
        )
        yield f"\nWith only the queues that are set up, {now.sentence}."
        yield f"Describe each of the others in {CONFIG_FILE}, and map it in the connector:"
        title = json.dumps(names[missing[0]], ensure_ascii=False)
        yield f'\n[queues.{missing[0]}]\ntitle = {title}\ndescription = "What it takes"'
        yield "\nOr add a team's name to known_as of a queue that exists, and learn again."
