"""`doctor --live`: one person's question, wait, ticket and code, through the running stack.

It uses the stack's queue, functions and state machines, so their roles and secrets are tested.
"""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from botocore.exceptions import BotoCoreError, ClientError

from deskhand.connectors.checking import FindingError, check
from deskhand.domain.base import Check
from deskhand.domain.calls import CheckCode, Decide
from deskhand.domain.decisions import Request, ToolCall
from deskhand.domain.errors import UnavailableError
from deskhand.domain.inbound import Address
from deskhand.domain.outgoing import Forwarded, Serve
from deskhand.domain.people import Employee
from deskhand.domain.receipts import Asker
from deskhand.runtime import remote, secrets
from deskhand.store.cases import Case
from deskhand.store.outbox import send
from deskhand.store.threads import Turn, turn_key
from deskhand.store.waits import Wait, wait_key
from deskhand.text.codes import code_in, hash_code
from deskhand.tools.gate import CONFIRM_WORKFLOW

if TYPE_CHECKING:
    from deskhand.runtime.wiring import Wiring

CODE_WORKFLOW = "code_test"
SUMMARY = "Test ticket from deskhand doctor"
PATIENCE = 120.0  # seconds for each step, whose functions may all be cold
_POLL = 0.25


class LiveTest:
    def __init__(self, wired: "Wiring", person: Employee) -> None:
        self._wired, self._services, self._person = wired, wired.services, person
        self._run = uuid.uuid4().hex[:20]
        self._address: Address | None = None  # their conversation, once it has been reached
        self._cases: list[str] = []
        self._ticket_case = ""

    def steps(self, question: str, read_code: Callable[[], str]) -> Iterator[Check]:
        """Call `clean_up` afterwards, whatever happens."""
        yield _step("Question", lambda: self._ask(question), "turn and rag functions")
        if not self._address:
            return
        yield (waited := _step("Wait", self._wait, "approval function"))
        if waited.result == "ok":
            yield _step("Ticket", self._ticket, "tools function")
        yield _step("Code", lambda: self._code(read_code), "approval function")

    def clean_up(self) -> Check:
        def probe() -> str:
            cases = self._services.cases
            for case in map(cases.get, self._cases):
                if cases.execution(case)[0] == "RUNNING":
                    cases.stop(case)
            key = self._ticket_case and cases.get(self._ticket_case).values.get("ticket")
            if not key or not (tickets := self._services.connectors.tickets):
                return "Nothing is left running, and no ticket is on record."
            tickets.cancel(key)
            return f"Nothing is left running, and {key} is cancelled."

        fix = f"Close the ticket “{SUMMARY}” by hand, if there is one."
        return check("Clean-up", _explained()(probe), fix)

    def _ask(self, question: str) -> str:
        email = self._person.email
        request = Request(route="knowledge", text=question, words=question)
        address = self._services.outbox.address_of(email)
        send(
            Forwarded(id=self._run, address=address, email=email, actions=(Serve(request=request),))
        )

        def delivered() -> Turn | None:
            turn = self._services.table.get(Turn, turn_key(f"{self._run}d"))  # as redirected
            return turn if turn and turn.done_at else None

        turn = _until(delivered, f"a reply in {address.channel}")
        if not turn.deliveries:
            raise UnavailableError(f"The stack refused them, or cannot post in {address.channel}.")
        self._address = turn.address
        replies = [delivery.outgoing.reply for delivery in turn.deliveries]
        if not (titles := sorted({source.title for reply in replies for source in reply.sources})):
            fix = "Ask what a document answers. If you did, see the index in `deskhand doctor`."
            raise FindingError(f"The reply cited nothing: {replies[0].text}", fix)
        return f"Answered in {address.channel}, from {'; '.join(titles)}."

    def _wait(self) -> str:
        details = "This checks that the help desk agent can file tickets. It is cancelled at once."
        case = self._start(
            CONFIRM_WORKFLOW,
            ToolCall(name="create_ticket", args={"summary": SUMMARY, "details": details}),
            {"proposal": "file a test ticket? deskhand doctor will answer this for you."},
        )
        self._ticket_case = case.id
        wait = _until(lambda: self._wait_of(case), "the workflow's question")
        email, address = case.owner, case.asker.address
        remote.call(
            Decide(id=self._run, email=email, address=address, wait=wait.id, choice="approve")
        )
        self._finished(case)
        return "A workflow asked, waited, and went on after the answer."

    def _ticket(self) -> str:
        registry, case = self._wired.registry, self._services.cases.get(self._ticket_case)
        if not (tickets := self._services.connectors.tickets):
            raise FindingError("Not tested: there is no ticket system.", "Set one.", "warning")
        if not registry.live(registry.tools["create_ticket"]):
            fix = "Add create_ticket to switches.live, and publish."
            raise FindingError("Not tested: tickets are in dry run.", fix, "warning")
        if not (ticket := tickets.get(case.values.get("ticket", ""))):
            raise UnavailableError(f"None was filed. {[*case.log.values()][-1]}")
        if not ticket.on_behalf:
            fix = "Let the service account raise tickets on behalf of others."
            raise FindingError(f"Filed {ticket.key}, but not in their name.", fix, "warning")
        return f"Filed {ticket.key} in their name."

    def _code(self, read_code: Callable[[], str]) -> str:
        if CODE_WORKFLOW not in self._wired.registry.workflows:
            raise FindingError("Not tested: there is no SMS.", "Set connectors.sms.", "warning")
        case = self._start(CODE_WORKFLOW)

        def tried() -> Wait | None:
            wait = self._wait_of(case)
            return wait if wait and (wait.text or wait.outcome) else None

        if _until(tried, "the code").outcome:
            days = self._services.config.policy.recovery.contact_settles_days
            raise FindingError(
                "No code was sent. Their chat says why.",
                f"They need a mobile number that the directory has held for {days:g} days, and "
                "`deskhand doctor` must pass for SMS.",
            )
        if not (code := code_in(read_code())):
            raise FindingError("It was sent, but no code was typed.", "Run this again.", "warning")
        code_hash = hash_code(code, secrets.reveal(secrets.CODE_KEY))
        email, address = case.owner, case.asker.address
        said = remote.call(
            CheckCode(id=self._run, email=email, address=address, code_hash=code_hash)
        )
        if not self._services.cases.get(case.id).verified:
            raise FindingError(
                f"It was not accepted: {said}", "Run this again, and type the newest."
            )
        self._finished(case)
        return "It was sent to their phone, and accepted."

    def _start(
        self, workflow: str, proposed: ToolCall | None = None, values: dict[str, str] | None = None
    ) -> Case:
        assert self._address
        asker = Asker(person=self._person, address=self._address, text=SUMMARY, privacy="cleared")
        case, _ = self._services.cases.start(
            self._run,
            workflow,
            asker,
            subject=self._run,
            proposed=proposed,
            insist=True,
            values=values,
        )
        self._cases.append(case.id)
        return case

    def _wait_of(self, case: Case) -> Wait | None:
        wait = self._services.cases.get(case.id).wait
        return self._services.table.get(Wait, wait_key(wait)) if wait else None

    def _finished(self, case: Case) -> None:
        cases = self._services.cases
        ended = _until(lambda: cases.get(case.id).ended, "the report of the workflow's end")
        if ended != "finished":
            raise UnavailableError(f"The workflow's run {case.id} ended as {ended}.")


def _step(name: str, probe: Callable[[], str], logs: str) -> Check:
    fix = f"Run `deskhand doctor`, and read the log of the {logs} in CloudWatch."
    return check(name, _explained()(probe), fix)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, remote.FunctionFailedError) as error:
        raise UnavailableError(str(error)) from None


def _until[T](look: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        if time.monotonic() > deadline:
            raise UnavailableError(f"Waited {PATIENCE:g} seconds for {what}.")
        time.sleep(_POLL)
    return found
