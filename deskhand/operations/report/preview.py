"""What this desk would have done with a company's past tickets. Every figure is an estimate."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from deskhand.operations.report import rankings
from deskhand.operations.report.alerts import machine_made
from deskhand.operations.report.charts import timeline
from deskhand.operations.report.contacts import Contact
from deskhand.operations.report.coverage import Coverage, Progress
from deskhand.operations.report.document import (
    Figure,
    Ranking,
    ReportDocument,
    Share,
    counted,
    percent,
    percents,
)
from deskhand.operations.report.exports import Export, Exported
from deskhand.operations.report.period import ReportPeriod, day_of
from deskhand.operations.report.sensitive import SensitiveTickets
from deskhand.operations.report.triage import Fate, Triage, Verdict, cleaned
from deskhand.runtime.wiring import Wiring

_TELLING_WORDS = 3  # a shorter subject, such as "Please help", is read with its description
_FINISHED, _HANDED_OFF, _AS_TODAY = "Finished", "Handed off well", "No better than today"
_SHARES = {  # each one's tone, and what it means
    _FINISHED: ("confirmed", "A page answers it, or a tool or workflow does it. No agent works."),
    _HANDED_OFF: ("handed_off", "The desk understands it, tries or asks, and files a full ticket."),
    _AS_TODAY: ("came_back", "A question with no page, or a text that the desk cannot place."),
    "Restricted": ("restricted", "HR matters, shown only as a count."),
}
_SHARE_OF: dict[Fate, str] = {
    "answered": _FINISHED,
    "fixed": _FINISHED,
    "tried": _HANDED_OFF,
    "handed_on": _HANDED_OFF,
    "uncovered": _AS_TODAY,
    "unclear": _AS_TODAY,
    "restricted": "Restricted",
}
_LISTS: tuple[tuple[str, Fate, str], ...] = (
    ("ANSWERED", "answered", "The pages that would do the work"),
    ("FIXED", "fixed", "What the desk's tools would finish"),
    ("TRIED", "tried", "Where a fix is tried first, and not counted as finished"),
    ("HANDED OFF", "handed_on", "What would still go to people"),
)


def preview(
    wired: Wiring,
    export: Export,
    days: Sequence[date | None],
    name: str,
    cautions: Sequence[str],
    progress: Progress,
) -> ReportDocument:
    subjects = [ticket.summary or ticket.description for ticket in export.tickets]
    alerts = machine_made(subjects, [ticket.requester for ticket in export.tickets])
    rows = zip(export.tickets, days, alerts, strict=True)
    by_people = {_contact(ticket, day): ticket for ticket, day, alert in rows if not alert}
    _screen(wired, by_people, progress)
    triage = Triage(wired, progress)
    verdicts = triage.judge(list(by_people), {c: cleaned(t.text) for c, t in by_people.items()})
    services, pages, guides = _next_steps(verdicts, triage.coverage)
    shares = {t: "Restricted" if t.restricted else _SHARE_OF[v.fate] for t, v in verdicts.items()}
    counts, total = Counter(shares.values()), len(shares)
    share = percents({label: counts[label] for label in _SHARES})
    by_services, by_pages = (sum(e.count for e in each.entries) for each in (services, pages))
    known = [day for day in days if day]
    period = ReportPeriod(min(known), max(known)) if known else None
    dated = ((day_of(t.at), _SHARES[label][0]) for t, label in shares.items() if t.at)

    def figure(label: str) -> Figure:
        return Figure(share[label], label, f"about {counted(counts[label], 'ticket')}")

    def gain(label: str, count: int) -> Figure:
        return Figure(f"+{percent(count, total)}", label, f"up to {counted(count, 'ticket')}")

    headline = (
        f"Of {counted(total, 'ticket')} from people, this desk would have finished an estimated "
        f"{share[_FINISHED]}, and handed off another {share[_HANDED_OFF]} well."
    )
    if gained := by_services + by_pages:
        headline += (
            " The services and pages below could raise the share finished to "
            f"{percent(counts[_FINISHED] + gained, total)} at most."
        )
    aside = f"{counted(sum(alerts), 'machine alert')} set aside"
    return ReportDocument(
        kind="Help desk preview",
        subject=name,
        period=period.name if period else "Past tickets",
        label="Estimate",
        headline=headline if total else "Every ticket in this export is a machine's alert.",
        cautions=[*cautions, *_cautions(export)],
        figures=[
            Figure(f"{total:,}", "From people", aside),
            figure(_FINISHED),
            figure(_HANDED_OFF),
            gain("With new services", by_services),
            gain("With new pages", by_pages),
        ],
        shares_heading="What the desk would have done",
        shares=[
            Share(tone, label, meaning, counts[label]) for label, (tone, meaning) in _SHARES.items()
        ],
        timeline=timeline(period, dated) if period else None,
        rankings=[services, pages, guides, *_handling(verdicts)],
        grids=[],
        method=list(_method(triage)),
    )


def _screen(wired: Wiring, tickets: Mapping[Contact, Exported], progress: Progress) -> None:
    """The router screens a subject, but a description may be all that shows an HR matter."""
    sensitive = SensitiveTickets(wired)
    for done, (contact, ticket) in enumerate(tickets.items(), start=1):
        if not contact.restricted and ticket.text != ticket.summary:
            contact.restricted = sensitive.is_personal(ticket.text)
        progress("Screening", done, len(tickets))


def _next_steps(verdicts: Mapping[Contact, Verdict], coverage: Coverage) -> tuple[Ranking, ...]:
    def of(*routes: str) -> list[Contact]:
        return [ticket for ticket, verdict in verdicts.items() if verdict.route in routes]

    answered = [ticket for ticket in verdicts if ticket.covered]
    asked = [ticket for ticket, verdict in verdicts.items() if verdict.fate == "uncovered"]
    return (
        Ranking(
            "SERVICES",
            "confirmed",
            "The services to set up first",
            "Requests and other systems' lock-outs that recur. Open a line for its tickets' keys.",
            "ticket",
            *rankings.by_topic(of("request", "app_account"), coverage),
        ),
        Ranking(
            "ADD",
            "came_back",
            "The pages to write first",
            "Questions that no page answers.",
            "ticket",
            *rankings.missing_pages([*asked, *answered], coverage),
        ),
        Ranking(
            "GUIDES",
            "came_back",
            "The faults that most need a guide",
            "The desk would offer its fix first. Nobody knows how often that helps, so no figure "
            "counts these.",
            "ticket",
            *rankings.missing_pages(of("fault"), coverage),
        ),
    )


def _handling(verdicts: Mapping[Contact, Verdict]) -> Iterator[Ranking]:
    about = "Open a line to check the estimate against its tickets."
    for name, fate, heading in _LISTS:
        entries = rankings.top(rankings.by_handling(verdicts, fate))
        yield Ranking(name, _SHARES[_SHARE_OF[fate]][0], heading, about, "ticket", *entries)


def _contact(ticket: Exported, day: date | None) -> Contact:
    text = ticket.summary
    if len(text.split()) < _TELLING_WORDS and ticket.description:
        text = f"{text.rstrip('.')}. {ticket.description}" if text else ticket.description
    return Contact(
        id=ticket.key[:50] or ticket.where,
        person=ticket.requester,
        at=ReportPeriod(day, day).start if day else None,
        text=cleaned(text) or "(no summary)",
        restricted=ticket.for_hr,
    )


def _cautions(export: Export) -> Iterator[str]:
    yield (
        "A quoted page may not settle the matter, an approver or a recovery's checks may still "
        "involve a person, and some people will not ask the desk."
    )
    if untitled := sum(not ticket.summary for ticket in export.tickets):
        yield f"Read by the description, for lack of a subject: {counted(untitled, 'ticket')}."
    if export.repeated:
        yield f"Left out: {counted(export.repeated, 'row')} that repeated a ticket."
    if export.textless:
        yield f"Left out: {counted(export.textless, 'row')} with no text, or with no key and date."


def _method(triage: Triage) -> Iterator[str]:
    yield (
        "A ticket is a machine's alert if it reads as one, more readily where many fill the same "
        "template, or if an automated address sent it. Alerts are in no share."
    )
    yield (
        "Each other ticket's subject went through the router and the search that a real message "
        "gets, on the local engine. A very short subject was read with its description, and "
        "nothing counts as finished if its description asks for something else. "
        "Nothing was filed, changed or sent to a model provider."
    )
    yield (
        f"The search covered {counted(len(triage.coverage.pages), 'page')}. "
        "A weak match, which the desk would offer as the closest it found, counts as no page. "
        "Tickets are a sign of demand, and never become knowledge."
    )
    if triage.coverage.shortcut.questions:
        yield triage.coverage.shortcut.sentence
    yield (
        "A ticket is restricted if it is in an HR queue, if the router reads it as a personal HR "
        "matter, if its topic is personal, or if a restricted page answers it. No ticket is "
        "quoted: a topic takes its name from a fixed list."
    )
