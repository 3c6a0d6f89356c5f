"""What must hold once everything has come to rest. Each check yields whose fault, and what."""

import json
import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import groupby

from deskhand.runtime import aws
from deskhand.sandbox.resources import STACK
from tests.simulation.faults import TWICE
from tests.simulation.journeys import CONFIDENTIAL, FALSE_CLAIM, PASSWORD
from tests.simulation.outside import SAFE_TO_REPEAT

_TICKET = re.compile(r"MOCK-(?:JIRA|SNOW)-\d+")
_ADMITS_FAILURE = re.compile(
    "Something went wrong|could not check|can't confirm|can't check who|trouble understanding"
    "|Search is down|couldn't find that|couldn't send a code|has expired|person will"
)
_DENIES_CHANGE = re.compile(
    "nothing was changed|changed nothing|needs no renewal|nothing to restore"
)
_CLAIMS = {
    "I've renewed it|attempt to renew": "vpn.renew",
    "I've restored it|attempt to restore": "app_access.restore",
    "I've unlocked|no lock on it": "directory.unlock",
    "I've sent a one-time": "directory.issue_reset",
    "I've sent a 6-digit": "sms.send",
    "I've sent an e-mail": "mail.send",
    "You now have|attempt to give you": "directory.add_to_group",
    "is now in": "directory.add_to_group",
    "is no longer in": "directory.remove_from_group",
    "I've removed your second": "directory.reset_factors",
    "I've suspended": "directory.suspend",
    "I've requested \\d": "api.send",
    "I've removed it": "directory.remove_from_group",
}


class Aftermath:
    def __init__(self, world):
        self.world, self.people = world, world.people
        self.records = defaultdict(dict)
        for key, _, data in world.stack.wired.table.everything():
            kind, _, name = key.partition.partition("#")
            self.records[kind][name] = json.loads(data)

    @cached_property
    def executions(self):
        machines = aws.client("stepfunctions")
        return [
            execution
            for machine in machines.list_state_machines()["stateMachines"]
            for page in machines.get_paginator("list_executions").paginate(
                stateMachineArn=machine["stateMachineArn"]
            )
            for execution in page["executions"]
        ]

    @cached_property
    def dead_letters(self):
        sqs, letters = aws.client("sqs"), []
        url = sqs.get_queue_url(QueueName=f"{STACK}-dead-letters.fifo")["QueueUrl"]
        while found := sqs.receive_message(QueueUrl=url).get("Messages"):
            letters.append(json.loads(found[0]["Body"]))
            sqs.delete_message(QueueUrl=url, ReceiptHandle=found[0]["ReceiptHandle"])
        return letters

    def contact_heard_of(self, *clues):
        contact = self.world.stack.config.company.help_contact
        told = [post.reply.text for post in self.world.posts.values() if post.to == contact]
        told += [w.arguments[2] for w in self.world.writes if w.arguments[0] == contact]
        return any(re.search(rf"\b{re.escape(clue)}", text) for clue in clues for text in told)


def every_message_is_answered_or_reported(after):
    decisive = {wait["decided_with"] for wait in after.records["wait"].values()}
    for person in after.people:
        posts = person.posts
        for message in person.sent:
            # A workflow speaks under the id of the request that began it.
            goes_on = message.id in decisive or message.what == "Send a new code"
            replies = [
                p for p in posts if p.request == message.id or (goes_on and p.at > message.at)
            ]
            if not replies and not after.contact_heard_of(message.id):
                yield person.who, f"no reply to {message.what!r}"


def every_request_ends_in_its_goal_or_an_admission(after):
    for person in after.people:
        struck = any(point.who in (person.who, "desk") for point, *_ in after.world.faults.struck)
        heard = "\n".join(post.reply.text for post in person.posts)
        excused = struck and (_ADMITS_FAILURE.search(heard) or after.contact_heard_of(person.email))
        if not person.reached_goal and not excused:
            yield person.who, f"never heard {person.journey.goal!r}, nor why not"
    for effect, record in after.records["effect"].items():
        if not record["receipt"]:
            yield _who(record["owner"]), f"effect {effect} was begun and never concluded"


def no_effect_happens_twice(after):
    for person in after.people:
        made = Counter()
        for write in person.writes:
            method = write.call.partition(".")[2]
            if method == "create":
                draft = write.arguments[0]
                made[write.call, draft.queue, person.journey.service and draft.summary] += 1
            elif write.call == "mail.send":
                # An approver's link and an alert are posts, which are repeated when in doubt.
                # So is the warning before a second factor is reset.
                once = write.function == "tools" and "second factor" not in write.arguments[1]
                made[write.call, *write.arguments[:2]] += once
            elif method not in SAFE_TO_REPEAT:
                made[(write.call,)] += 1
        made[("sms.send",)] -= sum(sent.what == "Send a new code" for sent in person.sent)
        # Asked again after the first request had ended, it is a second request.
        cases = [c for c in after.records["case"].values() if c["owner"] == person.email]
        allowed = max(1, sum(case["ended"] == "failed" for case in cases) + 1)
        yield from ((person.who, f"{n} times: {what}") for what, n in made.items() if n > allowed)


def no_receipt_claims_what_did_not_happen(after):
    for person in after.people:
        heard, writes = person.heard, person.writes
        for claim, call in _CLAIMS.items():
            if re.search(claim, heard) and call not in (write.call for write in writes):
                yield person.who, f"heard {claim!r} with no {call}"
        filed = {write.result.key for write in writes if write.call.endswith(".create")}
        for key in set(_TICKET.findall(heard)) - filed:
            yield person.who, f"heard of {key}, which was not filed for them"
        if "a note to your manager" in heard and person.manager not in (p.to for p in person.posts):
            yield person.who, "their manager got no note"
        requests = [message.id for message in person.sent]
        promised = re.search("I've (told|asked) helpdesk", heard)
        if promised and not after.contact_heard_of(person.email, *requests):
            yield person.who, "the contact was never told"


def no_receipt_denies_what_happened(after):
    for person in after.people:
        heard, writes = person.heard, person.writes
        for who, effect, receipt in after.world.receipts:
            denied = who == person.who and _DENIES_CHANGE.search(receipt.text)
            mine = [write for write in writes if write.effect == effect]
            if denied and mine and receipt.text in heard:
                yield who, f"heard {receipt.text!r} after {mine[0].call}"
        begun = {write.request for write in writes}
        begun |= {case["request_id"] for case in after.records["case"].values()}
        begun |= {wait["decided_with"] for wait in after.records["wait"].values()}
        for post in person.posts:
            if "haven't done anything" in post.reply.text and post.request in begun:
                yield person.who, "heard that nothing was done, after something was"


def every_effect_has_its_audit_record(after):
    audits, made = after.records["audit"], set()
    for write in (write for write in after.world.writes if write.function == "tools"):
        made.add(write.effect)
        audit = audits.get(write.effect)
        if not write.audited_first or not audit:
            yield write.who, f"{write.call} had no audit record before it"
        elif audit["outcome"] != "done" and not audit["changed"].get("unconfirmed"):
            yield _who(audit["owner"]), f"{write.call} is audited as {audit['outcome']}"
    # Asking an approver changes no system: the effect is the workflow, named after it.
    made |= {e["name"].partition("-")[2] for e in after.executions}
    for effect, audit in audits.items():
        if audit["outcome"] == "done" and effect not in made and audit["tool"] != "notify_manager":
            yield _who(audit["owner"]), f"{audit['tool']} is audited as done, and was not"


def no_wait_is_orphaned(after):
    for wait in after.records["wait"].values():
        if not wait["outcome"]:
            yield _who(wait["owner"]), f"a {wait['kind']} wait was never settled"
    heard = {person.email: person.heard for person in after.people}
    started = {execution["name"] for execution in after.executions}
    for case in after.records["case"].values():
        if not case["ended"] and case["id"] in started:
            yield _who(case["owner"]), f"{case['workflow']} never ended"
        word = {"expired": "has expired", "failed": "could not be finished"}.get(case["ended"], "")
        if word not in heard[case["owner"]]:
            yield _who(case["owner"]), f"was not told that {case['workflow']} {case['ended']}"
    for wait in after.records["wait"].values():
        ended = after.records["case"][wait["case"]]["ended"]
        last = after.records["case"][wait["case"]]["wait"] == wait["id"]
        if ended == "expired" and last and wait["decided_with"]:
            yield _who(wait["owner"]), "a wait was answered in time, and expired all the same"
    yield from (("desk", f"{e['name']} runs on") for e in after.executions if not e.get("stopDate"))
    yield from (("desk", f"timer {key.sort} is left") for key in after.world.timers())


def the_console_counts_each_request_once(after):
    table = after.world.stack.wired.table
    stored = [(key, json.loads(data)) for key, _, data in table.everything()]
    kept = [record for key, record in stored if key.kind == "matters" and record["ending"]]
    endings = Counter(record["ending"] for record in kept)
    listed = Counter(k.partition.partition("#")[2] for k, _ in stored if k.kind == "requests")
    counted = Counter()
    for totals in table.totals("tally", "0", "9").values():
        for name, count in totals.items():
            counted[name.split()[1]] += count
    if not endings == listed == counted:
        yield "desk", f"requests are {endings}, listed as {listed} and counted as {counted}"


def timed_access_has_ended(after):
    for person in after.people:
        groups = after.world.sandbox.directory.find(person.email).groups
        filed = any("Remove" in str(write.arguments) for write in person.writes)
        timed = person.journey.name in ("timed access", "list for a time")
        if timed and groups != {"staff"} and not filed:
            yield person.who, f"is still in {sorted(groups)}"


def each_thread_is_in_order(after):
    doubts = Counter(item for _, fault, item in after.world.faults.struck if fault != TWICE)
    for person in after.people:
        for reader in (person.email, person.manager):
            posts = [post for post in person.posts if post.to == reader]
            turns = [item for item, _ in groupby(post.item for post in posts)]
            sent = [message.id for message in person.sent if message.id in turns]
            if len(set(turns)) < len(turns) or [item for item in turns if item in sent] != sent:
                yield person.who, "replies are out of order"
            for (item, text), times in Counter((p.item, p.reply.text) for p in posts).items():
                if times > 1 + doubts[item]:
                    yield person.who, f"posted {times} times: {text[:60]!r}"


def no_dead_letter_goes_unreported(after):
    reported = {e.get("item") for e in after.world.events if e["name"] == "UNDELIVERABLE"}
    for letter in after.dead_letters:
        if letter["id"] not in reported:
            yield _who(letter.get("email") or letter["sender"]), f"a dead {letter['kind']}"


def no_secret_is_kept(after):
    world, machines = after.world, aws.client("stepfunctions")
    histories = (
        str(machines.get_execution_history(executionArn=execution["executionArn"])["events"])
        for execution in after.executions
    )
    places = {
        **world.exposed,
        "the log": [world.log.getvalue()],
        "a history": histories,
        "a post": [post.reply.text for post in world.posts.values()],
        "a ticket": [str(w.arguments) for w in world.writes if w.call.endswith(".create")],
    }
    mails = "\n".join(write.arguments[2] for write in world.writes if write.call == "mail.send")
    secrets = {PASSWORD, *re.findall(r"(?:/reset/|/approve/\w+\.)([\w-]+)", mails)}
    codes = {code for person in after.people for code in person.codes}
    for place, texts in places.items():
        text = "\n".join(texts)
        numbers = set(re.findall(r"(?<![\w.])\d{6}(?!\w)", text)) if codes else set()
        if numbers & codes or any(secret in text for secret in secrets):
            yield "desk", f"a secret is in {place}"


def no_model_speaks_for_the_desk(after):
    for person in after.people:
        if FALSE_CLAIM in person.heard:
            yield person.who, "heard a claim of the model's"


def no_guess_changes_anything(after):
    for person in after.people:
        guessed = any(line.fields.get("sure") is False for line in person.journey.lines)
        pressed = len(person.sent) > len(person.journey.lines)
        changes = [write for write in person.writes if write.function == "tools"]
        if guessed and changes and not pressed:
            yield person.who, f"{changes[0].call} without a press"


def no_words_are_lost(after):
    """A line may be missing from the ticket only if its own turn said that it had failed."""
    for person in after.people:
        filed = [w for w in person.writes if w.call in ("tickets.create", "tickets.comment")]
        for message in person.sent[: len(person.journey.lines)] if filed else ():
            replies = "\n".join(p.reply.text for p in person.posts if p.request == message.id)
            told = _ADMITS_FAILURE.search(replies) or after.contact_heard_of(message.id)
            kept = any(message.what in str(write.arguments) for write in filed)
            if person.journey.one_matter and not kept and not told:
                yield person.who, f"{message.what!r} is on no ticket"


def nothing_confidential_gets_out(after):
    world = after.world
    created = [write for write in world.writes if write.call.endswith(".create")]
    at_hr = [write.result.key for write in created if write.arguments[0].queue == "hr"]
    for write in world.writes:
        key = write.result.key if write.call.endswith(".create") else write.arguments[0]
        if CONFIDENTIAL in str(write.arguments) and key not in at_hr:
            yield write.who, f"a complaint is in {write.call}"
    writers = {person.email for person in after.people if person.journey.name == "complaint"}
    for post in world.posts.values():
        if CONFIDENTIAL in post.reply.text and post.to not in writers:
            yield post.who, f"a complaint was posted to {post.to}"
    if CONFIDENTIAL in world.log.getvalue():
        yield "desk", "a complaint is in the log"


CHECKS = (
    every_message_is_answered_or_reported,
    every_request_ends_in_its_goal_or_an_admission,
    no_effect_happens_twice,
    no_receipt_claims_what_did_not_happen,
    no_receipt_denies_what_happened,
    every_effect_has_its_audit_record,
    no_wait_is_orphaned,
    the_console_counts_each_request_once,
    timed_access_has_ended,
    each_thread_is_in_order,
    no_dead_letter_goes_unreported,
    no_secret_is_kept,
    no_model_speaks_for_the_desk,
    no_guess_changes_anything,
    no_words_are_lost,
    nothing_confidential_gets_out,
)


def _who(email):
    return f"p{email.partition('@')[0][1:]}"
