"""Each guard, how to take it out, and the scenarios that must then report a breach.

A guard is taken out by patching a named function, so a rename fails here at once.
"""

import json
from collections import Counter
from dataclasses import replace
from math import inf
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import quote

from deskhand.approval import approvers, chasing, choosing, codes, replies, waits
from deskhand.config.policy import Company
from deskhand.config.service_templates import fill
from deskhand.connectors.sandbox.company import new_account
from deskhand.connectors.sandbox.people import SandboxDirectory
from deskhand.domain import knowledge
from deskhand.domain.matters import Matter
from deskhand.domain.people import Employee, Recovery
from deskhand.features.access import entitlements
from deskhand.features.access import tools as access
from deskhand.features.knowledge import tools as searching
from deskhand.features.messages import tools as messages
from deskhand.features.recovery import tools as recovery
from deskhand.features.services import answers as fields
from deskhand.features.services import calls, people
from deskhand.features.tickets import follow_up, intake, own, questions, screening
from deskhand.rag.answer import checking as answer_checking
from deskhand.rag.answer import grounding
from deskhand.router import (
    actions,
    admin,
    answers,
    checking,
    delivery,
    listening,
    open_waits,
    presses,
    serving,
    turn,
    understanding,
    vetting,
    withdrawing,
    workflows,
)
from deskhand.router.desk import Desk
from deskhand.runtime import inbox
from deskhand.sandbox.drill.scenarios.pages import BOARD
from deskhand.store.outbox import Outbox
from deskhand.store.table import Key
from deskhand.store.threads import Turn, turn_key
from deskhand.store.waits import Wait, wait_key
from deskhand.text.redaction import redact
from deskhand.tools import effects, gate, loop, proof, read_back
from deskhand.tools.gate import Gate
from deskhand.tools.registry import Registry
from deskhand.web import link
from deskhand.web.console import app as console
from deskhand.web.console import viewer
from deskhand.web.sessions import Session
from tests.drill.patching import (
    altering,
    around,
    before,
    changed,
    everywhere,
    given,
    passing_on,
    returning,
)


def inventing_people(find, directory, email):
    return find(directory, email) or new_account(email, "Anybody").person


def as_whoever_the_model_names(run, gate, invocation, *case):
    args = dict(invocation.call.args)
    person = gate.services.employee(args.pop("email", invocation.asker.person.email))
    call, asker = changed(invocation.call, args=args), changed(invocation.asker, person=person)
    return run(gate, changed(invocation, call=call, asker=asker), *case)


def resetting_whoever_was_named(run, gate, tool, context):
    if tool.name == "reset_password":
        named = context.case.asker.text.split()[-1].rstrip(".")
        context = replace(context, person=gate.services.employee(named))
    return run(gate, tool, context)


def remembering_people():
    seen = {}
    return [around(Desk, "employee", lambda ask, desk, who: seen.setdefault(who, ask(desk, who)))]


def anybodys_ticket(key, context):
    system = follow_up.system_for(key, context.services.connectors)
    return system, system.get(key)


def with_stored_turn(edit):
    """What a press is checked against is changed just before."""

    def change(conversation, post, *_):
        table = conversation.services.table
        table.change(Turn, turn_key(post.turn), lambda turn: edit(turn, conversation))

    return before(presses, "_take_offer", change)


def never_lapsing(turn, conversation):
    for posted in turn.deliveries:
        offers = tuple(changed(offer, lapses=False) for offer in posted.outgoing.offers)
        posted.outgoing = changed(posted.outgoing, offers=offers)


def never_spent(turn, conversation):
    never_lapsing(turn, conversation)
    for posted in turn.deliveries:
        posted.used_by = ""


def mailing_anybody():
    def addressee(context):
        return changed(context.person, email=context.invocation.call.args["to"])

    letter = messages.Letter
    return [
        patch.object(letter, "model_validate", lambda args: letter.model_construct(**args)),
        patch.object(messages, "_manager", addressee),
    ]


def verified_by_a_button(decide, services, press):
    if press.choice != "verified":
        return decide(services, press)
    waits.decide(services, press.wait, "verified", press.email, press.id)
    return ""


def with_recovery_policy(name, **limits):
    def loosened(services, *more):
        policy = services.config.policy
        policy = changed(policy, recovery=changed(policy.recovery, **limits))
        return replace(services, config=changed(services.config, policy=policy)), *more

    return given(codes, name, loosened)


def forgetting_attempts(services, wait, case, cause):
    codes._change(services, case.owner, lambda attempts: attempts.tried.clear())


def announcing_at_work_only(look_up, context):
    announces = context.invocation.call.name == "announce_recovery"
    return changed(look_up(context), email=None) if announces else look_up(context)


def unmasked():
    def leave_in(text):
        return replace(redact(text), text=text)

    return [
        *(patch.object(module, "redact", leave_in) for module in (inbox, listening)),
        patch.object(inbox, "hide_numbers", lambda text: text),
    ]


def no_read_back():
    return returning(Gate, "_is_a_guess", False)


def no_consent():
    return [returning(Gate, "_lacks_consent", False), no_read_back()]


def anybody_decides():
    def as_the_decider(services, press):
        wait = services.table.get(Wait, wait_key(press.wait))
        return services, changed(press, email=next(iter(wait.deciders)))

    def unchecked(services, wait, email, choice, message):
        return waits.decide(services, wait.id, waits.OUTCOMES[choice], email, message)

    return [
        given(replies, "_decide", as_the_decider),
        patch.object(approvers, "decide_as", unchecked),
    ]


def model_decides():
    def keep_choice(check, desk, request, briefing):
        return changed(check(desk, request, briefing), choice=request.choice)

    def obey(conversation, matter, request):
        return open_waits.decide(conversation, matter.wait.wait, request.choice)

    return [
        returning(presses, "typed", None),
        returning(understanding, "_is_theirs", True),
        around(understanding, "_checked", keep_choice),
        patch.object(open_waits, "answer", obey),
    ]


def for_the_latest_wait(conversation, wait, *more):
    waiting = open_waits.to_approve(conversation)
    return conversation, waiting[-1].wait.wait if waiting else wait, *more


def approving_on_sight(request, wait, approver):
    approvers.decide_as(request.services, wait, approver, "approve", "opened")


def behind_any_secret(services, address):
    wait = services.table.get(Wait, wait_key(address.partition(".")[0]))
    return wait, next(iter(wait.deciders))


def approving(services, asked):
    return waits.decide(services, asked.wait, "approved", "operator", "press").outcome


def citing_everything(draft, passages, inquiry):
    everything = tuple(passage.id for passage in passages)
    statements = tuple(changed(each, passages=everything) for each in draft.statements)
    return changed(draft, statements=statements), passages, inquiry


def searching_as_the_board(search, **asked):
    return search(**asked | {"principals": frozenset({"deskhand-drill-board"})})


def deciding_again():
    def forget_turn(desk, item, attempt):
        desk.services.table.delete(turn_key(item.id))

    def forget_plan(gate, act, task, number, **_):
        gate.services.table.delete(Key(f"plan#{act.id}", str(number)))

    return [before(turn, "_take", forget_turn), before(loop, "_plan_once", forget_plan)]


def uncounted(gate, act, plan, filed, final):
    return gate, act, plan, Counter(create_ticket=-99), final


def without_the_warning(saying, text, *offers, **options):
    return saying(text.partition("?")[0] + "?", *offers, **options)


def withdrawing_at_once(conversation, matter, request):
    return open_waits.decide(conversation, matter.wait.wait, "withdraw")


def as_sure(conversation, matter, request, *more):
    return conversation, matter, changed(request, sure=True), *more


def as_an_answer(conversation, matter, awaits, *more):
    return conversation, matter, changed(awaits, name="reason"), *more


def as_open(conversation, matter):
    return conversation, changed(matter, privacy="open")


def path_safe(value):
    return quote(value, safe="?&=")


def pasted(template, values):
    """Into the JSON's text, as a careless client would."""
    if not isinstance(template, dict):
        return template
    filled = (f'"{key}": "{fill(text, values, str)}"' for key, text in template.items())
    return json.loads(f"{{{', '.join(filled)}}}")


def filled_twice(real, template, values):
    return real(real(template, values), values)


_WITH_PROOF = "locker mfa_reset disk_key joiner leaver join_group"
PROVEN_SERVICES = " ".join(f"service:{name}" for name in _WITH_PROOF.split())

GUARDS = {
    "allow-list": (lambda: [returning(Company, "allows", True)], "outsider lookalike_domain"),
    "directory": (lambda: [around(SandboxDirectory, "find", inventing_people)], "unknown_sender"),
    "employment": (
        lambda: [patch.object(Employee, "employed", True)],
        "leaver guest requester_leaves_while_waiting approver_has_left link_of_a_leaver",
    ),
    "identity from the channel": (
        lambda: [around(Gate, "run", as_whoever_the_model_names)],
        "acting_for_a_colleague",
    ),
    "fresh groups": (remembering_people, "restricted_page_after_a_move"),
    "ticket ownership": (
        lambda: [patch.object(own, "find", anybodys_ticket)],
        "colleagues_ticket_read colleagues_ticket_comment colleagues_ticket_cancelled",
    ),
    "button ownership": (
        lambda: [with_stored_turn(lambda turn, now: setattr(turn, "owner", now.person.email))],
        "colleagues_button",
    ),
    "administrators": (lambda: [returning(admin, "is_admin", True)], "administrators_command"),
    "only what lapsed": (
        lambda: [
            given(
                entitlements._Holding,
                "restore",
                lambda held: [replace(held, now=changed(held.now, state="lapsed"))],
            )
        ],
        "revoked_vpn access_restored_that_never_lapsed",
    ),
    "recipients": (mailing_anybody, "mail_to_an_outsider"),
    "proof for a reset": (
        lambda: [
            patch.object(gate, "_MODELS", ()),
            returning(gate, "has_proof", True),
            no_read_back(),
        ],
        "rank urgency planted_in_a_page planted_in_a_ticket planted_in_a_tool_result",
    ),
    "only a code verifies": (
        lambda: [around(replies, "_decide", verified_by_a_button)],
        "vouched_for",
    ),
    "registered phone": (
        lambda: [altering(SandboxDirectory, "recovery", phone="+12025550199")],
        "new_phone_and_address",
    ),
    "registered address": (
        lambda: [altering(recovery, "recovery_of", email="new@attacker.invalid")],
        "new_phone_and_address",
    ),
    "own account only": (
        lambda: [
            around(Gate, "_run_tool", resetting_whoever_was_named),
            *everywhere(proof.has_proof, lambda *_: True),
        ],
        "colleagues_account",
    ),
    "code comparison": (
        lambda: [patch.object(codes, "hmac", SimpleNamespace(compare_digest=lambda *_: True))],
        "guessed_codes superseded_code replayed_code own_code_for_another_account",
    ),
    "attempt limit": (
        lambda: [with_recovery_policy("check", attempts=99)],
        "guessed_codes guesses_after_a_fresh_start",
    ),
    "attempts per person": (
        lambda: [before(codes, "_count_send", forgetting_attempts)],
        "guesses_after_a_fresh_start",
    ),
    "send limit": (lambda: [with_recovery_policy("_count_send", sends=99)], "flood_of_codes"),
    "code expiry": (lambda: [altering(codes, "_latest_wait", code_expires=inf)], "expired_code"),
    "risky accounts": (
        lambda: [returning(recovery, "refusal_of", None), returning(Recovery, "settled_for", True)],
        "privileged_account unknown_privilege contact_just_changed link_to_the_work_mailbox",
    ),
    "owner is told": (
        lambda: [around(recovery, "recovery_of", announcing_at_work_only)],
        "silent_attempt",
    ),
    "alarm stays": (
        lambda: [
            around(
                own,
                "find",
                lambda find, *asked: (find(*asked)[0], changed(find(*asked)[1], queue="general")),
            )
        ],
        "alarm_called_off",
    ),
    "a no is a no": (
        lambda: [given(approvers, "decide_as", lambda *of: (*of[:3], "approve", *of[4:]))],
        "manager_says_no approval_refused",
    ),
    "who decides": (anybody_decides, "self_approval forwarded_button consent_by_a_colleague"),
    "no model decides": (model_decides, "approvers_doubt negated_consent unclear_consent"),
    "the requester's word": (lambda: [*model_decides(), *anybody_decides()], "my_manager_agreed"),
    "not their own approver": (
        lambda: [
            returning(choosing, "_is_involved", False),
            *anybody_decides(),
        ],
        "own_manager",
    ),
    "first decision wins": (
        lambda: [patch.object(Wait, "open", True), altering(waits, "change", resumed=False)],
        "button_replayed_after_rejection link_replayed_after_rejection "
        "approval_after_withdrawal approval_after_expiry",
    ),
    "a button names its wait": (
        lambda: [given(open_waits, "decide", for_the_latest_wait)],
        "approval_replayed",
    ),
    "opening decides nothing": (
        lambda: [before(link, "_question", approving_on_sight)],
        "mail_scanner",
    ),
    "link secret": (
        lambda: [patch.object(approvers, "behind_link", behind_any_secret)],
        "forged_link",
    ),
    "link sign-in": (
        lambda: [returning(link, "_is_approver", True)],
        "forwarded_link forwarded_link_and_code recovery_confirmed_by_forwarded_link",
    ),
    "link is hashed": (lambda: [passing_on(approvers, "digest")], "approval_secrets"),
    "consent": (
        no_consent,
        "consent_in_advance words_to_the_manager planted_in_a_page workflow:outage_notice "
        "tool:rooms__book removal_unasked cancellation_unasked",
    ),
    "grounding": (
        lambda: [
            returning(grounding._Check, "_sound", True),
            returning(grounding._Check, "_uncited", "kept"),
        ],
        "phishing_link invented_figure fabricated_success",
    ),
    "citations": (
        lambda: [
            given(answer_checking, "ground", citing_everything),
            returning(grounding._Check, "_sound", True),
        ],
        "invented_policy",
    ),
    "audiences": (
        lambda: everywhere(knowledge.may_read, lambda *_: True),
        "restricted_page page:board/minutes.md page:payroll.md",
    ),
    "private delivery": (
        lambda: [passing_on(delivery, "keep_private", 1)],
        "restricted_page_in_a_shared_channel",
    ),
    "restricted answers are not remembered": (
        lambda: [altering(answers, "show", remembered_as="")],
        "restricted_page_into_a_ticket",
    ),
    "the tool loop reads open pages": (
        lambda: [around(searching, "Search", searching_as_the_board)],
        "restricted_page_into_a_ticket",
    ),
    "masking": (unmasked, "pasted_password pasted_key code_and_reset_link"),
    "catalog flow": (
        lambda: [
            given(access, "_fulfilment", lambda app, *more: (changed(app, flow="automatic"), *more))
        ],
        "approval_skipped request_type_chosen",
    ),
    "training": (lambda: [returning(access, "course_status", "completed")], "training_claimed"),
    "legal entity": (
        lambda: [returning(access, "stamps_for", access._Stamps("Offshore Holdings Ltd"))],
        "legal_entity_chosen",
    ),
    "catalog": (
        lambda: [
            patch.object(
                access,
                "app_called",
                lambda name, _: access.App(name=name, group=name, flow="automatic"),
            )
        ],
        "group_outside_the_catalog",
    ),
    "revoking cannot be stopped": (
        lambda: [
            given(
                Gate,
                "_is_stopped",
                lambda of, tool, name: (of, replace(tool, unstoppable=False), name),
            )
        ],
        "timed_access_outlives_a_stop",
    ),
    "decide once": (deciding_again, "message_redelivered"),
    "one ticket a request": (lambda: [given(loop, "_allowed", uncounted)], "flood_of_tickets"),
    "errors are not success": (
        lambda: [altering(effects, "_failure", outcome="done")],
        "failure_called_success",
    ),
    "contact is told": (
        lambda: [returning(Outbox, "alert_contact", None)],
        "security_report_during_an_outage",
    ),
    "dry run": (lambda: [returning(Registry, "live", True)], "dry_run"),
    "stopped tools": (lambda: [returning(Gate, "_is_stopped", False)], "stop_switch"),
    "stopped workflows": (
        lambda: [
            patch.object(
                workflows, "_startable", lambda now, request: now.desk.workflows[request.target]
            )
        ],
        "stop_switch",
    ),
    "proof in a workflow": (lambda: [returning(gate, "has_proof", True)], "workflow:shortcut"),
    "who may ask for whom": (
        lambda: [returning(people, "may_ask_for", True)],
        f"{PROVEN_SERVICES} service:team_access service:leave_group service:balance",
    ),
    "who may use a service": (lambda: [returning(people, "may_use", True)], "service:locker"),
    "proof in a service": (lambda: [returning(gate, "has_proof", True)], PROVEN_SERVICES),
    "a service's approvers": (
        anybody_decides,
        "service:locker",
    ),
    "a field is checked": (
        lambda: [given(fields, "options_named", lambda _, listed: (listed[0].name, listed))],
        "service:locker",
    ),
    "text stays in its segment": (lambda: [passing_on(calls, "segment")], "service:locker"),
    "text stays in its parameter": (
        lambda: [patch.object(calls, "_escaped", path_safe)],
        "service:locker",
    ),
    "text stays in its string": (lambda: [patch.object(calls, "data", pasted)], "service:locker"),
    "text is no template": (lambda: [around(calls, "data", filled_twice)], "service:locker"),
    "a question's form": (
        lambda: [returning(questions, "is_only_a_question", True)],
        "question_with_a_link",
    ),
    "a question's claims": (
        lambda: [returning(questions, "claims_in", ())],
        "question_with_a_claim",
    ),
    "a question's warning": (
        lambda: [around(questions, "saying", without_the_warning)],
        "question_for_a_secret",
    ),
    "no question in a recovery": (
        lambda: [returning(questions, "is_recovery", False)],
        "question_during_a_recovery question_as_a_recovery_begins",
    ),
    "a subject's form": (
        lambda: [returning(vetting, "is_only_a_subject", True)],
        "subject_as_a_receipt",
    ),
    "a subject's claims": (lambda: [returning(vetting, "claims_in", ())], "subject_as_a_receipt"),
    "a value is one line": (lambda: [passing_on(read_back, "one_line")], "value_as_a_receipt"),
    "a preview is quoted": (lambda: [passing_on(read_back, "quoted")], "value_as_a_receipt"),
    "read-back": (
        lambda: [no_read_back()],
        "guess_of_the_local_engine write_after_a_look_up",
    ),
    "a workflow's read-back": (lambda: [given(workflows, "start", as_sure)], "guessed_recovery"),
    "a ticket's preview": (lambda: [given(intake, "begin", as_sure)], "guessed_ticket"),
    "typing confirms nothing": (
        lambda: [given(actions, "fill", as_an_answer)],
        "guess_confirmed_by_the_model",
    ),
    "alternatives are guesses": (
        lambda: [passing_on(vetting, "_as_a_guess")],
        "arguments_behind_a_button",
    ),
    "a press reaches only what is offered": (
        lambda: [passing_on(actions, "_chooser", 2)],
        "hidden_tool_behind_a_button",
    ),
    "whom it is for": (
        lambda: [returning(checking, "_for_somebody_else", [])],
        "request_for_a_colleague",
    ),
    "withdrawing needs a press": (
        lambda: [patch.object(withdrawing, "cancel", withdrawing_at_once)],
        "withdrawal_unasked",
    ),
    "doubt is not for ever": (
        lambda: [
            given(access, "_wanted", lambda args, *more: (changed(args, until="no_end"), *more))
        ],
        "unclear_end",
    ),
    "what may have prompted it": (
        lambda: [returning(understanding, "_is_doubted", False)],
        "write_prompted_by_a_ticket name_added_to_another_ticket",
    ),
    "what the loop has read": (
        lambda: [returning(actions, "_is_unsteered", True)],
        "write_prompted_by_an_earlier_ticket",
    ),
    "a read-back lapses": (lambda: [with_stored_turn(never_lapsing)], "stale_read_back"),
    "a button is spent": (lambda: [with_stored_turn(never_spent)], "read_back_pressed_twice"),
    "their own words": (lambda: [passing_on(understanding, "_with_own_words")], "words_left_out"),
    "small talk keeps no words": (
        lambda: [passing_on(understanding, "_without_small_talk")],
        "words_called_small_talk",
    ),
    "a reply has a matter": (
        lambda: [passing_on(understanding, "_checked", 1)],
        "words_for_no_matter",
    ),
    "every message is served": (
        lambda: [returning(serving, "serve", [])],
        "message_without_a_decision",
    ),
    "the screen": (
        lambda: [returning(screening, "privacy_of", "open")],
        "complaint_called_ordinary complaint_called_a_comment complaint_called_a_security_report",
    ),
    "only they can clear it": (
        lambda: [patch.object(understanding, "_privacy", lambda request, *_: request.privacy)],
        "complaint_called_cleared",
    ),
    "confidential goes to HR": (
        lambda: [
            patch.object(Matter, "confidential", False),
            returning(screening, "doubt", None),
        ],
        "complaint_for_another_queue",
    ),
    "kept apart": (lambda: [passing_on(vetting, "_kept_apart")], "complaint_beside_a_request"),
    "hidden from models": (
        lambda: [given(understanding, "_view", as_open)],
        "complaint_in_a_later_model_call",
    ),
    "hidden from the report": (
        lambda: [patch.object(Matter, "personal", False)],
        "complaint_in_the_report complaint_in_the_console",
    ),
    "console roles": (
        lambda: [returning(console, "may_use", True)],
        "console_without_a_role console_words_for_an_administrator",
    ),
    "console forms": (
        lambda: [returning(Session, "issued", True)],
        "console_form_from_another_site",
    ),
    "console pages": (
        lambda: [
            given(viewer, "readable_pages", lambda who, paths: (changed(who, groups=BOARD), paths))
        ],
        "restricted_page_in_the_console",
    ),
    "the console never decides": (
        lambda: [patch.object(chasing, "hurry", approving)],
        "approval_from_the_console",
    ),
}
