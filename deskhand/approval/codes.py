"""One-time codes. Attempts and sends are counted per person, whatever the channel or workflow."""

import hmac
import secrets
import time
from collections.abc import Callable

from deskhand.approval import waits
from deskhand.domain.calls import CheckCode, Unseal
from deskhand.domain.errors import DeskhandError, OutcomeUnknownError
from deskhand.domain.steps import Verify
from deskhand.runtime import events
from deskhand.runtime.secrets import CODE_KEY, reveal
from deskhand.runtime.services import Services
from deskhand.store.cases import Case, case_key
from deskhand.store.outbox import send
from deskhand.store.table import Key, Record, in_seconds
from deskhand.store.waits import Wait, wait_key
from deskhand.text.codes import hash_code, numbers_in, unseal

RESEND = "resend"
_HOUR = 3600


class Attempts(Record):
    tried: list[str] = []  # the messages that were checked
    sends: dict[str, float] = {}  # what caused each, and when
    wait: str = ""
    case: str = ""  # that wait's


def verify(services: Services, step: Verify, case: Case) -> None:
    if case.rehearsal:
        waits.tell(case, step.id, services.texts("dry_run.code"))
        return waits.resume(step.token, "verified")

    def store() -> tuple[Wait, str]:
        choices = (RESEND, waits.WITHDRAW)
        wait = waits.open_wait(services, step, case, "code", text="", choices=choices)
        return wait, _count_send(services, wait, case, step.id) if wait.open else ""

    wait, problem = services.conclude(store)
    if wait.open and (problem := problem or _send_code(services, wait, case, step.id)):
        waits.tell(case, step.id, problem)
        waits.decide(services, wait.id, "unavailable", "", step.id)
    return None


def resend(services: Services, wait: Wait, press: str) -> str:
    case = services.cases.get(wait.case)
    return _count_send(services, wait, case, press) or _send_code(services, wait, case, press)


def check(services: Services, entered: CheckCode) -> str:
    """What to tell the person; nothing if no code is expected from them."""
    texts, limit = services.texts, services.config.policy.recovery.attempts
    wait = _latest_wait(services, entered.email)
    if wait and wait.decided_with == entered.id:
        return _conclude(services, wait, wait.outcome, entered)
    if not wait or not wait.open or not wait.code_hash:
        return ""
    if time.time() > wait.code_expires:
        return texts("code.expired")

    # No verdict counts unless its attempt is stored, so parallel guesses cannot share one.
    def take(attempts: Attempts) -> None:
        if entered.id not in attempts.tried and len(attempts.tried) < limit:
            attempts.tried.append(entered.id)

    tried = _change(services, entered.email, take).tried
    if entered.id not in tried:
        return texts("code.locked")
    right = hmac.compare_digest(entered.code_hash, wait.code_hash)
    events.emit("CODE_CHECKED", wait=wait.id, right=right)
    left = limit - tried.index(entered.id) - 1
    if right or not left:
        return _conclude(services, wait, "verified" if right else "failed", entered)
    return texts("code.wrong", left=left)


def unsealed(services: Services, message: Unseal) -> str:
    """Nothing is compared with a live code: that would be a guess that costs no attempt."""
    wait = _latest_wait(services, message.email)
    if wait and wait.open:
        return ""
    key = reveal(CODE_KEY)
    text = unseal(message.sealed, key, message.id) or ""
    spent = wait and any(hash_code(number, key) == wait.code_hash for number in numbers_in(text))
    return "" if spent else text


def _latest_wait(services: Services, email: str) -> Wait | None:
    if not (attempts := services.table.get(Attempts, _key(email))):
        return None
    services.table.read_unseen(wait_key(attempts.wait), case_key(attempts.case))
    return services.table.get(Wait, wait_key(attempts.wait))


def _conclude(services: Services, wait: Wait, outcome: str, entered: CheckCode) -> str:
    wait = waits.decide(services, wait.id, outcome, entered.email, entered.id)
    if wait.outcome == "verified":
        _change(services, entered.email, lambda attempts: attempts.tried.clear())
    if wait.decided_with != entered.id:
        return services.texts("code.none_expected")
    return services.texts(f"code.{outcome}")


def _count_send(services: Services, wait: Wait, case: Case, cause: str) -> str:
    """Returns the limit that stands in the way, or nothing."""
    texts, policy, now = services.texts, services.config.policy.recovery, time.time()

    def count(attempts: Attempts) -> None:
        attempts.wait, attempts.case = wait.id, case.id
        attempts.sends = {k: at for k, at in attempts.sends.items() if now - at < _HOUR}
        if len(attempts.sends) < policy.sends and len(attempts.tried) < policy.attempts:
            attempts.sends.setdefault(cause, now)

    services.table.expect_none(_key(case.owner))
    attempts = _change(services, case.owner, count)
    if len(attempts.tried) >= policy.attempts:
        return texts("code.locked")
    return "" if cause in attempts.sends else texts("code.too_many_sends")


def _send_code(services: Services, wait: Wait, case: Case, cause: str) -> str:
    """Returns what stood in the way, or nothing."""
    texts, policy = services.texts, services.config.policy.recovery
    directory, sms = services.connectors.directory, services.connectors.sms
    assert directory and sms  # a workflow that verifies is absent without them
    minutes, sent = f"{policy.code_minutes:g}", wait.code_sent
    try:
        recovery = directory.recovery(case.asker.person)
        if not (phone := recovery.phone) or not recovery.settled_for(policy.contact_settles_days):
            return texts("code.no_phone")
        if _arm(services, wait, code := f"{secrets.randbelow(10**6):06}", cause):
            sms.send(phone, texts("code.sms", code=code, minutes=minutes))
            sent = cause
    except OutcomeUnknownError:
        pass  # it may well arrive, and they can ask for another
    except DeskhandError:
        if wait.code_cause == cause:
            raise  # an earlier try may have sent it
        return texts("code.not_sent")
    key = "code.prompt" if sent == cause else "code.maybe_sent"

    def record(wait: Wait) -> None:
        wait.code_sent = sent
        wait.text = texts(key, ending=(phone or "")[-2:], minutes=minutes)

    def prompt() -> None:
        recorded = waits.change(services, wait.id, record)
        send(waits.copy_for(services, recorded, case.asker.address, case.owner, about=cause))

    services.table.together(prompt)
    return ""


def _arm(services: Services, wait: Wait, code: str, cause: str) -> bool:
    """False on a redelivery, which must not void the code that is already on its way."""
    code_hash = hash_code(code, reveal(CODE_KEY))

    def edit(wait: Wait) -> None:
        if wait.code_cause != cause:
            wait.code_hash, wait.code_cause = code_hash, cause
            wait.code_expires = time.time() + services.config.policy.recovery.code_minutes * 60

    return waits.change(services, wait.id, edit).code_hash == code_hash


def _change(services: Services, email: str, edit: Callable[[Attempts], object]) -> Attempts:
    def edit_and_extend(attempts: Attempts) -> None:
        before = (len(attempts.tried), set(attempts.sends))
        edit(attempts)
        if before != (len(attempts.tried), set(attempts.sends)):
            attempts.expires = in_seconds(
                max(services.config.policy.recovery.lock_hours, 1) * _HOUR
            )

    attempts = services.table.change(Attempts, _key(email), edit_and_extend, Attempts(owner=email))
    assert attempts is not None
    return attempts


def _key(email: str) -> Key:
    return Key(f"person#{email}", "attempts")
