"""Puts a review into words: what became of requests, and what to do about it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil

from deskhand.config.schema import Config
from deskhand.operations.report import rankings
from deskhand.operations.report.charts import timeline
from deskhand.operations.report.contacts import Contact
from deskhand.operations.report.document import (
    Figure,
    Grid,
    Ranking,
    ReportDocument,
    Share,
    counted,
    duration,
    percents,
)
from deskhand.operations.report.period import WEEK, day_of, spelled
from deskhand.operations.report.review import Review
from deskhand.operations.report.triage import FINISHED, Verdict
from deskhand.store.table import DAY

_OUTCOMES = {
    "confirmed": ("Confirmed solved", "The person said that it worked."),
    "assumed": ("Assumed solved", "Answered or fixed, and nothing more was heard."),
    "came_back": ("Came back", "Looked solved, but was raised again within 7 days."),
    "handed_off": ("Handed off", "Passed to people, or joined to an outage's incident."),
    "abandoned": ("Abandoned", "Ended with no solution and no person."),
    "open": ("Still open", "Waiting for an answer or an approval."),
}
_SAMPLE = "These people, requests and tickets are generated. No real desk produced these figures."


def account(review: Review, config: Config, *, sample: bool = False) -> ReportDocument:
    lists = _rankings(review)  # first, because it can find more that is restricted
    outcomes: Counter[str] = Counter(request.outcome or "" for request in review.requests)
    dated = ((day_of(r.at or 0), r.outcome or "") for r in review.requests)
    return ReportDocument(
        kind="Help desk report",
        subject=config.company.name,
        period=review.period.name,
        label="Sample" if sample else "",
        headline=_headline(review, outcomes),
        cautions=[_SAMPLE] * sample + list(_cautions(review, config)),
        figures=_figures(review, outcomes),
        shares_heading="What became of each request",
        shares=[Share(tone, *words, outcomes[tone]) for tone, words in _OUTCOMES.items()],
        timeline=timeline(review.period, dated),
        rankings=lists,
        grids=[_speeds(review), _approvals(review, config), _changes(review), _others(review)],
        method=list(_method(review)),
        first_steps=[(each, _first_step(each)) for each in lists if each.entries],
    )


def _shares(outcomes: Counter[str]) -> dict[str, str]:
    return percents({name: outcomes[name] for name in _OUTCOMES})


def _headline(review: Review, outcomes: Counter[str]) -> str:
    if not (total := len(review.requests)):
        return "The desk has no record of a request in this period."
    share = _shares(outcomes)
    confirmed, assumed = share["confirmed"], share["assumed"]
    text = (
        f"The desk took {counted(total, 'request')}. People confirmed that it solved {confirmed}, "
        f"another {assumed} are assumed solved, and {share['handed_off']} "
        "went to a person."
    )
    if missed := sum(v.fate in FINISHED for v in _never_asked(review).values()):
        text += f" It could have taken on about {counted(missed, 'ticket')} that never reached it."
    return text


def _cautions(review: Review, config: Config) -> Iterator[str]:
    period, days = review.period, config.retention.conversation_days
    if (kept_from := review.now - days * DAY) > period.start:
        part = "all" if kept_from >= period.end else "part"
        yield (
            f"Conversations are kept for {counted(days, 'day')}, so those before "
            f"{spelled(day_of(kept_from))} are gone, which is {part} of this period. Requests and "
            "cost are too low, REACH may hold people who did ask, and RETIRE pages that were read."
        )
    for name, why in review.systems_unread.items():
        yield (
            f"{name} could not be read ({why.rstrip('.')}). Its tickets are missing from FIX, "
            "REACH and ADD, and the solved figures may be too high."
        )
    if not review.systems_read and not review.systems_unread:
        yield "No ticket system is connected, so the solved figures may be too high."
    if young := [r.at for r in review.requests if r.solved and r.at and r.at + WEEK > review.now]:
        yield (
            f"Provisional: {len(young):,} of the solved requests, those from "
            f"{spelled(day_of(min(young)))} on, have not had their 7 days in which to come back."
        )
    if dry := sum(request.dry_run for request in review.requests):
        yield f"{counted(dry, 'request')} met a dry run, which changes and solves nothing."
    if unpriced := review.records.unpriced_calls:
        yield f"The model cost leaves out {counted(unpriced, 'call')} with no known price."


def _figures(review: Review, outcomes: Counter[str]) -> list[Figure]:
    total, records, share = len(review.requests), review.records, _shares(outcomes)
    people = counted(len({request.person for request in review.requests}), "person", "people")
    median, slow = _spread(
        [r.reply_seconds for r in review.requests if r.reply_seconds is not None]
    )
    each = f"{100 * records.cost_usd / total:.1f}¢ a request" if total else "no requests"
    return [
        Figure(f"{total:,}", "Requests", f"from {people}"),
        Figure(
            share["confirmed"],
            "Confirmed solved",
            f"{share['assumed']} more assumed",
        ),
        Figure(
            share["came_back"],
            "Came back",
            f"{outcomes['came_back']:,} within 7 days",
        ),
        Figure(
            median, "Time to answer", f"median; 9 in 10 within {slow}" if total else "no requests"
        ),
        Figure(f"${records.cost_usd:,.2f}", "Model cost", each),
    ]


def _never_asked(review: Review) -> dict[Contact, Verdict]:
    return {t: v for t, v in review.tickets.items() if not t.is_repeat and not t.restricted}


def _rankings(review: Review) -> list[Ranking]:
    direct = _never_asked(review)
    add = rankings.missing_pages([*review.requests, *direct], review.coverage)
    reach = rankings.top(rankings.by_handling(direct, *FINISHED, "tried"))
    retire = rankings.unread_pages(review.coverage.pages, review.records.cited)
    if not review.systems_read:
        reach = [], "Not known: no ticket system could be read."
    if not review.requests:
        retire = [], "Not known: there are no conversations on record for this period."
    return [
        Ranking(
            "FIX",
            "abandoned",
            "Guides that did not do the job",
            "The person was given the guide, and the problem became a ticket anyway.",
            "case",
            *rankings.top(rankings.failing_guides(review.requests)),
        ),
        Ranking(
            "REACH",
            "handed_off",
            "Tickets that the desk could have taken",
            "They came by e-mail or portal, from people who had not asked the desk. An estimate.",
            "ticket",
            *reach,
        ),
        Ranking(
            "ADD",
            "confirmed",
            "Pages to write",
            "Demand that no page or tool covers. Topics are named from a fixed list.",
            "case",
            *add,
        ),
        Ranking(
            "RETIRE",
            "open",
            "Guides that nobody was given",
            "No reply cited them, longest first. People may still open them in the wiki itself.",
            "word",
            *retire,
        ),
    ]


def _first_step(ranking: Ranking) -> str:
    first = ranking.entries[0]
    cases = counted(first.count, ranking.unit)
    return {
        "FIX": f"Rework “{first.title}”: in {cases}, its reader still needed a ticket.",
        "REACH": f"Point people to the desk for “{first.title}”: {cases} came by another route.",
        "ADD": f"Write a page for “{first.title}”: nothing covered {cases} about it.",
        "RETIRE": f"Check whether “{first.title}” is still needed: no reply cited it.",
    }[ranking.name]


def _spread(seconds: Sequence[float]) -> tuple[str, str]:
    """The times within which half, and nine in ten, were done."""
    if not (ordered := sorted(seconds)):
        return "–", "–"
    half, most = (duration(ordered[ceil(share * len(ordered)) - 1]) for share in (0.5, 0.9))
    return half, most


def _speeds(review: Review) -> Grid:
    kinds: dict[str, list[float]] = {"Answers from a guide": [], "Everything else": []}
    for request in review.requests:
        if request.reply_seconds is not None:
            kind = "Answers from a guide" if request.guide else "Everything else"
            kinds[kind].append(request.reply_seconds)
    rows = [(kind, f"{len(times):,}", *_spread(times)) for kind, times in kinds.items() if times]
    return Grid("Time to answer", ("First reply", "Requests", "Median", "9 in 10"), [*rows])


def _approvals(review: Review, config: Config) -> Grid:
    rows: list[tuple[str, ...]] = []
    for name, _ in Counter(each.workflow for each in review.records.approvals).most_common():
        own = [approval for approval in review.records.approvals if approval.workflow == name]
        decided = [each.seconds for each in own if each.outcome in ("approved", "rejected")]
        expired = sum(each.outcome == "expired" for each in own)
        title = config.title_of(name)
        counts = (f"{count:,}" for count in (len(own), len(decided), expired))
        rows.append((title[:1].upper() + title[1:], *counts, *_spread(decided)))
    header = ("For", "Asked", "Decided", "Expired", "Median", "9 in 10")
    return Grid("Approval times", header, rows, "The desk asked nobody for an approval.")


def _changes(review: Review) -> Grid:
    ranked = sorted(review.records.changes.items(), key=lambda pair: (-pair[1], pair[0]))
    rows = [
        (tool.replace("_", " ").capitalize().replace("vpn", "VPN"), f"{n:,}") for tool, n in ranked
    ]
    return Grid("What the desk did", ("Action", "Times"), [*rows])


def _others(review: Review) -> Grid:
    fates = Counter(verdict.fate for verdict in _never_asked(review).values())
    counts = {
        "The desk could have answered": fates["answered"],
        "The desk could have fixed": fates["fixed"],
        "The desk could have tried a fix": fates["tried"],
        "Questions that nothing covers": fates["uncovered"],
        "They need a person": fates["handed_on"] + fates["unclear"],
        "Filed after asking the desk": sum(t.is_repeat > t.restricted for t in review.tickets),
        "Restricted": sum(ticket.restricted for ticket in review.tickets),
    }
    rows: list[tuple[str, ...]] = [(name, f"{count:,}") for name, count in counts.items()]
    if review.systems_unread:
        rows += [(f"In {name}", "not known") for name in review.systems_unread]
    header = (f"In {' and '.join(review.systems_read)}", "Tickets")
    heading = "Tickets by e-mail or portal"
    return Grid(heading, header, rows if review.systems_read else [], "Not known.")


def _method(review: Review) -> Iterator[str]:
    restricted = sum(request.restricted for request in review.requests)
    yield (
        f"{counted(restricted, 'request')} concerned a confidential HR matter or a restricted "
        "page. Such requests and tickets are counted, and appear in no list."
    )
    yield (
        "A request is one message that asked for something, with all that followed in the same "
        "matter. Small talk and off-topic messages are left out. Days are in UTC."
    )
    yield (
        "A problem came back if the same person raised it again within 7 days, with the desk or "
        "in a ticket. Sameness is judged from the wording, so some cases are missed or mistaken."
    )
    yield (
        "Tickets are judged by their summary, with the desk's local router and today's documents. "
        "They are a sign of demand, and never become knowledge."
    )
    if review.coverage.shortcut.questions:
        yield review.coverage.shortcut.sentence
    yield (
        f"The cost is that of {counted(review.records.model_calls, 'model call')}, as priced by "
        f"the desk, without AWS. Made on {spelled(day_of(review.now))}."
    )
