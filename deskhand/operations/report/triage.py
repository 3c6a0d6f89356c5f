"""How a ticket would have ended, had it come to the desk as a message.

The desk's own router reads it. What the tool or workflow that it picks can achieve follows from
their declarations, and wherever that depends on something unknown, the lesser result counts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from deskhand.domain.decisions import TO_TICKET, WITHOUT_EFFECT, Request, RouterDecision, Unrouted
from deskhand.engines.local import grammar
from deskhand.features.access.apps import app_called
from deskhand.operations.report.contacts import Contact
from deskhand.operations.report.coverage import Coverage, Finding, Progress
from deskhand.operations.report.records import KEPT_CHARACTERS
from deskhand.operations.report.ticket_tools import PASSING_ON
from deskhand.runtime.wiring import Wiring
from deskhand.text.plain import clip
from deskhand.text.redaction import redact

# The worst first. "tried" is a fix that may not be the cure, with a ticket after it.
type Fate = Literal["restricted", "unclear", "uncovered", "handed_on", "tried", "fixed", "answered"]

FINISHED: tuple[Fate, ...] = ("answered", "fixed")
_READ_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class Verdict:
    fate: Fate
    by: str = ""  # the page's title, or the name of what the desk would do
    section: str = ""
    route: str = ""  # of what becomes an ordinary ticket


type VerdictOrQuestion = Verdict | str  # a question's verdict is up to the documents


def cleaned(text: str) -> str:
    """One line without secrets. They are masked first, since half of one is not recognised."""
    return clip(redact(text[:_READ_CHARACTERS]).text, KEPT_CHARACTERS)


class Triage:
    def __init__(self, wired: Wiring, progress: Progress) -> None:
        self._wired, self._progress = wired, progress
        self._labels = {(intent.route, intent.target): intent.label for intent in wired.intents}
        self._for_apps = {
            i.target for i in wired.intents for f in i.fields or () if f.name == "app"
        }
        self._decide = cache(lambda text: wired.local_router.classify(Unrouted(text=text)))
        self.coverage = Coverage(wired, progress)

    def judge(
        self, tickets: Sequence[Contact], in_full: Mapping[Contact, str] | None = None
    ) -> dict[Contact, Verdict]:
        """Also marks on each ticket where it leads, and whether it is restricted or uncovered."""
        steps = {}
        for done, ticket in enumerate(tickets, start=1):
            steps[ticket] = self._steps_of(ticket, (in_full or {}).get(ticket, ticket.text))
            self._progress("Routing", done, len(tickets))
        found = self.coverage.of(
            [step for own in steps.values() for step in own if isinstance(step, str)]
        )
        verdicts = {}
        for ticket, own in steps.items():
            each = (step if isinstance(step, Verdict) else _verdict(found[step]) for step in own)
            verdicts[ticket] = worst = min(each, key=_rank)
            ticket.restricted = worst.fate == "restricted"
            ticket.covered = worst.fate == "answered"
            ticket.uncovered = ticket.text if worst.fate == "uncovered" or worst.route else ""
        return verdicts

    def _steps_of(self, ticket: Contact, in_full: str) -> list[VerdictOrQuestion]:
        if ticket.restricted:
            return [Verdict("restricted")]
        decision = self._decide(ticket.text)
        ticket.target = "" if decision.unsure else decision.requests[0].target
        steps = self._steps(decision)
        # "Password reset" may be a subject above "for the warehouse system".
        if any(isinstance(step, str) or step.fate in FINISHED for step in steps):
            more = self._steps(self._decide(in_full))
            if in_full != ticket.text and not grammar.holds_question(in_full):
                # They wrote more and asked nothing, so a page would only share its subject.
                steps = [Verdict("unclear") if isinstance(step, str) else step for step in steps]
            steps += [step for step in more if isinstance(step, Verdict) and step.fate != "unclear"]
        return steps

    def _steps(self, decision: RouterDecision) -> list[VerdictOrQuestion]:
        requests = decision.requests
        if any(request.target == "hr" or request.privacy == "confidential" for request in requests):
            return [Verdict("restricted")]
        if decision.unsure:  # nobody knows what they would choose
            return [Verdict("unclear")]
        return [each.text if each.route == "knowledge" else self._step(each) for each in requests]

    def _step(self, request: Request) -> Verdict:
        label = self._labels.get((request.route, request.target)) or request.target
        if request.route in (*WITHOUT_EFFECT, "cancel"):
            return Verdict("unclear")
        if request.route in TO_TICKET and not request.target:
            return Verdict("handed_on", label, route=request.route)
        if request.for_other or request.target in self._wired.config.switches.stopped:
            return Verdict("handed_on", label)
        return Verdict(self._reach(request), label)

    def _reach(self, request: Request) -> Fate:
        registry, args = self._wired.registry, request.args or {}
        if service := registry.catalog.get(request.target):
            if all(action.ticket for action in service.actions):
                return "handed_on"
            return "fixed" if service.only_reads else "tried"
        workflow, tool = registry.workflows.get(request.target), registry.tools.get(request.target)
        tools = registry.tools_of(workflow) if workflow else [tool] if tool else []
        if not any(each.writes and each.name not in PASSING_ON for each in tools):
            return "handed_on"
        if workflow:
            return "tried" if workflow.diagnoses else "fixed"
        if request.target not in self._for_apps:
            return "tried"
        if not (app := app_called(args.get("app", ""), self._wired.config)):
            return "handed_on"
        if request.target != "request_access":
            return "tried"  # a renewal helps only if their access had lapsed
        return "fixed" if app.group else "handed_on"


def _rank(verdict: Verdict) -> int:
    return get_args(Fate.__value__).index(verdict.fate)


def _verdict(finding: Finding) -> Verdict:
    if finding.restricted:
        return Verdict("restricted")
    if not finding.answer:
        return Verdict("uncovered")
    return Verdict("answered", finding.answer.title, finding.answer.section)
