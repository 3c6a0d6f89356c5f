"""Files a ticket once, with the diagnosis, and notices when somebody repeats themselves."""

import time
from contextlib import suppress
from dataclasses import dataclass

from deskhand.config.texts import quoted
from deskhand.domain.decisions import HR
from deskhand.domain.errors import DeskhandError, OutcomeUnknownError
from deskhand.domain.outgoing import Call, Offer
from deskhand.domain.receipts import Receipt
from deskhand.domain.replies import Link
from deskhand.domain.tickets import SUMMARY_CHARACTERS, Queue, Ticket, TicketDraft
from deskhand.features.tickets import screening, urgency
from deskhand.features.tickets.records import Filed, filed_by, filed_key
from deskhand.ports.connectors import Tickets
from deskhand.runtime import events
from deskhand.store import attachments
from deskhand.store.table import DAY, Key
from deskhand.text.phrases import gist
from deskhand.text.plain import headline
from deskhand.tools.tool import Change, Context, amend

_SAME_REQUEST = 0.6  # share of the words that two summaries must have in common


@dataclass(frozen=True)
class Filing:
    context: Context
    system: Tickets
    queue: Queue
    summary: str
    details: str = ""
    receipt_text: str = "ticket.created"
    needs_consent: bool = False
    app: str = ""
    legal_entity: str = ""
    caveat: str = ""
    urgent: bool = False  # they asked for that

    def change(self) -> Receipt | Change:
        """Every way to a ticket with somebody's words on it passes here."""
        if doubt := screening.doubt(self.context, self.queue, self.summary, self.details):
            return doubt
        if not self.context.invocation.insist and (same := self._same_request()):
            return self._join(same)
        return self.another()

    def another(self) -> Change:
        """A new ticket, whatever they have already."""
        kind = "ticket" if self.queue != "incident" else "incident"
        return Change(
            self.context.texts(f"ticket.{kind}_proposal", system=self.system.name),
            self._create,
            reconcile=self._find,
            needs_consent=self.needs_consent,
            preview=self._title,
            button=self.context.texts(f"choice.open_{kind}"),
            facts={"queue": self.queue},
        )

    @property
    def _title(self) -> str:
        return headline(self.summary, SUMMARY_CHARACTERS)

    def _description(self) -> str:
        context, texts = self.context, self.context.texts
        asker, log = context.invocation.asker, context.case.log if context.case else {}
        steps = "\n".join(
            f"- {entry}".replace("\n", "\n  ") for entry in (*asker.shown, *log.values())
        )
        sections = [
            self.details,
            asker.text and f"{texts('ticket.wrote', name=asker.person.name)}\n{quoted(asker.text)}",
            steps and f"{texts('ticket.tried')}\n{steps}",
            self._device(),
            texts("ticket.footer", request_id=context.invocation.request_id),
        ]
        return "\n\n".join(filter(None, sections))

    def _device(self) -> str:
        """What an agent would otherwise ask first. It is not worth losing the ticket over."""
        devices = self.context.services.connectors.devices
        for_hr = self.context.config.is_for_hr(self.queue)
        with suppress(DeskhandError):
            if not for_hr and devices and (device := devices.device(self.context.subject)):
                known = ", ".join(filter(None, (device.name, device.platform)))
                return self.context.texts("ticket.device", device=known)
        return ""

    def _create(self) -> Receipt:
        table, reference = self.context.services.table, self.context.invocation.id
        services, email = self.context.services, self.context.person.email
        urgent = self.urgent and urgency.may_raise(services, email, reference)
        draft = TicketDraft(
            reference=reference,
            requester=self.context.person,
            summary=self._title,
            description=self._description(),
            queue=self.queue,
            fallback=HR if services.config.is_for_hr(self.queue) else "general",
            urgent=urgent or self.queue == "security",
            legal_entity=self.legal_entity,
        )
        if not table.save(self._key, self._record()):
            raise OutcomeUnknownError("Another run is filing this ticket.")
        try:
            ticket = self.system.create(draft)
        except DeskhandError as error:
            if not isinstance(error, OutcomeUnknownError):
                table.delete(self._key)
            raise
        if urgent and ticket.urgent:
            urgency.count_raise(services, email, reference)
        return self._filed(ticket, over_limit=self.urgent and not urgent)

    def _find(self) -> Receipt | None:
        if not self.context.services.table.get(Filed, self._key):
            return self._create()  # the run that began this died before it sent anything
        ticket = self.system.find(self.context.invocation.id)
        return self._filed(ticket) if ticket else None

    def _filed(self, ticket: Ticket, *, over_limit: bool = False) -> Receipt:
        self.context.services.table.put(self._key, self._record(ticket.key, ticket.url))
        texts = self.context.texts
        caveats = {
            "ticket.not_on_behalf": not ticket.on_behalf,
            "ticket.details_missing": ticket.details_missing,
            "ticket.attachments_missing": not _attach(self.context, self.system, ticket.key),
            "ticket.not_urgent": over_limit,
            "ticket.urgency_missing": self.urgent and not (over_limit or ticket.urgent),
        }
        about = {"ticket": ticket.key, "system": self.system.name, "summary": self._title}
        team = self.context.config.team_of(self.queue, self.context.texts.language)
        lines = [texts(self.receipt_text, app=self.app, team=team, **about)]
        lines += [texts(key) for key, applies in caveats.items() if applies]
        facts = {"ticket": ticket.key} | ({"app": self.app} if self.app else {})
        text = " ".join([*lines, self.caveat]).strip()
        return Receipt(
            outcome="done",
            text=text,
            links=link_to(ticket),
            facts=dict(facts),
            ticket=ticket.key,
            confidential=self.queue == HR,
        )

    def _same_request(self) -> Filed | None:
        context, mine = self.context, self._record()
        earlier = filed_by(context.services.table, context.person.email)
        if any(filed.reference == mine.reference for filed in earlier):
            return None
        # Summaries that code wrote share most of their words, whatever they are about.
        needed = 1 if context.invocation.origin in ("desk", "workflow") else _SAME_REQUEST
        ordinary = {"general", *(name for name, q in context.config.own_queues.items() if not q.hr)}
        for filed in earlier:
            shared, union = len(filed.gist & mine.gist), len(filed.gist | mine.gist)
            # Other words for one trouble may have been given another of the company's teams.
            same_kind = filed.queue == mine.queue or {filed.queue, mine.queue} <= ordinary
            alike = same_kind and shared >= needed * union
            if alike and mine.at - filed.at < DAY and self._still_open(filed):
                return filed
        return None

    def _still_open(self, filed: Filed) -> bool:
        try:
            ticket = self.system.get(filed.key) if filed.key else self.system.find(filed.reference)
        except DeskhandError:
            return True  # go by our own record
        if ticket:
            filed.key, filed.url = ticket.key, ticket.url
        return ticket.state in ("open", "in_progress") if ticket else not filed.key

    def _join(self, filed: Filed) -> Receipt | Change:
        context, offer, links = self.context, insist_offer(self.context), link_to(filed)
        if not filed.key:
            return amend(context.receipt("checked", "ticket.being_confirmed"), offers=(offer,))
        facts = {"ticket": filed.key}
        if context.invocation.origin not in ("desk", "workflow"):
            receipt = context.receipt("checked", "ticket.duplicate", ticket=filed.key)
            return amend(receipt, offers=(offer,), facts=facts, links=links)

        def add_details() -> Receipt:
            self.system.comment(filed.key, context.person, self._description())
            receipt = context.receipt("done", "ticket.joined", ticket=filed.key)
            receipt = with_files(context, self.system, filed.key, receipt)
            return amend(
                receipt, facts=facts, links=links, ticket=filed.key, confidential=self.queue == HR
            )

        proposal = context.texts("ticket.comment_proposal", ticket=filed.key)
        return Change(proposal, add_details, needs_consent=self.needs_consent, facts=dict(facts))

    def _record(self, key: str = "", url: str = "") -> Filed:
        context = self.context
        return Filed(
            reference=context.invocation.id,
            queue=self.queue,
            # Our own summaries name the person, which says nothing about the request.
            gist=gist(self.summary, context.texts) - gist(context.person.name, context.texts),
            address=context.invocation.asker.address,
            at=time.time(),
            key=key,
            url=url,
            app=self.app,
            matter=context.invocation.asker.matter,
            language=context.invocation.asker.language,
            summary=self._title,
            owner=context.person.email,
            expires=context.services.kept_until,
        )

    @property
    def _key(self) -> Key:
        return filed_key(self.context.person.email, self.context.invocation.id)


def with_files(context: Context, system: Tickets, key: str, receipt: Receipt) -> Receipt:
    """Attaches the matter's files to a ticket. The receipt then says if one is missing."""
    if _attach(context, system, key):
        return receipt
    return amend(receipt, text=f"{receipt.text} {context.texts('ticket.attachments_missing')}")


def _attach(context: Context, system: Tickets, key: str) -> bool:
    """Whether all of the matter's files are now on the ticket."""
    asker = context.invocation.asker
    try:
        for name, content in attachments.take(context.services.table, asker.address, asker.matter):
            system.attach(key, name, content)
    except DeskhandError as error:
        events.emit("CONNECTOR_FAILED", tool="attach", error=type(error).__name__)
        return False
    return True


def insist_offer(context: Context) -> Offer:
    again = Call(call=context.invocation.call, insist=True)
    return Offer(id="insist", label=context.texts("choice.insist"), action=again)


def link_to(*tickets: Ticket | Filed) -> tuple[Link, ...]:
    return tuple(Link(label=ticket.key, url=ticket.url) for ticket in tickets if ticket.url)
