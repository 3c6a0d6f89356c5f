"""Counts what each kind of request uses, in Slack with Claude's double, for the bill."""

import json
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from textwrap import shorten
from unittest.mock import patch

from benchmarks.measuring import HANDBOOK, aws_calls, questions
from deskhand.connectors.sandbox.company import accounts
from deskhand.deploy.synthesis import infra
from deskhand.sandbox import lambdas, stack
from tests.doubles.anthropic import AnthropicDouble, routes, says
from tests.doubles.anthropic import cites as citing
from tests.infra.setups import DEFAULT, write_folder
from tests.infra.template import without_slow_assets
from tests.support.desk import running_desk

COUNTS = Path(__file__).with_name("counts.json")
_QUESTIONS = 20
_RUNS = 3  # of each other request, since two functions that meet at one record read it again
_SENTENCE = 250  # characters
_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def question(api, person, manager, text="What is the VPN policy?"):
    """Claude's query is never quite their words, so an early search is paid for and not used."""
    api.will("classify", routes(("knowledge", text.rstrip("?"))))
    person.says(text)
    person.presses("That helped")


def two_sentences(asked):
    said = [(shorten(text, _SENTENCE, placeholder=""), n) for n, text in enumerate(asked.passages)]
    return citing(*said[:2]) if said else says()


class Billed(AnthropicDouble):
    def _usage(self, asked, content):
        """A citation's copy of its passage is not billed."""
        return super()._usage(asked, [{**block, "citations": None} for block in content])


def action(api, person, manager):
    api.will("classify", routes("action/create_ticket", subject="The dock charges nothing"))
    person.says("Create a ticket for my broken dock.")


def two_fixes(api, person, manager):
    jira = {"intent": "action/enable_tool_access", "args": {"app": "Jira"}}
    api.will("classify", routes("action/enable_vpn", jira))
    person.says("My VPN is not working and I can't access Jira.")


def workflow(name, request, *buttons):
    def journey(api, person, manager):
        api.will("classify", routes((f"workflow/{name}", request)))
        person.says(request)
        for button in buttons:
            person.presses(button)
        if name == "password_reset":
            person.resets()
        if name == "equipment_request":
            manager.presses("APPROVE")

    return journey


JOURNEYS = {
    "action": action,
    "two_fixes": two_fixes,
    "password_reset": workflow("password_reset", "I forgot my password."),
    "slow_laptop": workflow(
        "slow_laptop", "My laptop is slow.", "macOS", "Yes", "No", "Yes, go ahead"
    ),
    "vpn": workflow("vpn", "My VPN won't connect.", "macOS", "No"),
    "equipment_request": workflow("equipment_request", "I need a second monitor."),
}


def measure(desk, api, journey, email):
    account = accounts()["employee@abc.example"]
    account.person = account.person.model_copy(update={"email": email, "id": email})
    desk.connectors.directory.hire(account)
    person, earlier = desk.person(email), "How much leave do I get?"
    question(api, person, None, earlier)  # so that there is some history to send
    used, invoke, inner = Counter(), lambdas.invoke, threading.local()

    def clocked(function, event):
        """CPU time, moto's included, without that of the functions that it calls."""
        clock = time.process_time if function == "rag" else time.thread_time  # rag has a pool
        outer, inner.seconds = getattr(inner, "seconds", 0), 0
        began, on_thread = clock(), time.thread_time()
        try:
            return invoke(function, event)
        finally:
            seconds = clock() - began - inner.seconds
            inner.seconds = outer + time.thread_time() - on_thread
            used.update({f"invocations {function}": 1, f"seconds {function}": seconds})
            used.update({f"awaited {function}": seconds} if "op" in event else {})

    def totals():
        entered = [
            e for history in desk.histories() for e in history if "StateEntered" in e["type"]
        ]
        return Counter(
            {
                "transitions": len(entered) + 2 * len(desk.histories()),
                "log bytes": len(desk.log.getvalue()),
                "stored bytes": sum(len(data) for *_, data in desk.stack.wired.table.everything()),
                "sms": len(desk.sent("sms")),
                "mail": len(desk.sent("email")),
            }
        )

    before, calls_before = totals(), len(desk.events("MODEL_CALL"))
    with aws_calls() as calls, patch.object(lambdas, "invoke", clocked):
        journey(api, person, desk.person("manager"))
    for call in desk.events("MODEL_CALL")[calls_before:]:
        used.update({f"model {call['job']}": 1})
        used.update({f"{kind} {call['job']}": call[kind] for kind in _TOKENS})
    return used + calls + (totals() - before)


def mean(runs):
    return {name: round(n / len(runs), 3) for name, n in sorted(sum(runs, Counter()).items())}


def calls_in(used):
    return sum(n for what, n in used.items() if "." in what)


def resources():
    with tempfile.TemporaryDirectory() as out, without_slow_assets():
        app = infra("app").build(write_folder(Path(out, "company"), DEFAULT), Path(out, "cdk"))
        template = app.synth().stacks[0].template
    return dict(Counter(resource["Type"] for resource in template["Resources"].values()))


@contextmanager
def slack_desk(**settings):
    with (
        patch.object(stack, "_TICK", 10**6),  # the bill adds the schedule by itself
        Billed() as api,
        running_desk("slack", model_settings={"providers": [api.provider()]}, **settings) as desk,
    ):
        api.always("answer", two_sentences)
        yield desk, api


def run(options):
    made = resources()
    with slack_desk(sources=[{"kind": "folder", "path": str(HANDBOOK)}]) as (desk, api):
        asked = enumerate(questions()[:_QUESTIONS])
        runs = [measure(desk, api, partial(question, text=q), f"{n}@abc.example") for n, q in asked]
        counts = {"question": mean(runs)}
    with slack_desk(outages={"people": 1000}) as (desk, api):  # the runs are no outage
        for name, journey in JOURNEYS.items():
            measure(desk, api, journey, f"cold-{name}@abc.example")
            counts[name] = mean(
                [measure(desk, api, journey, f"{name}{n}@abc.example") for n in range(_RUNS)]
            )
    for name, used in counts.items():
        model = sum(n for what, n in used.items() if what.startswith("model "))
        tokens = sum(n for what, n in used.items() if "_tokens" in what)
        calls = calls_in(used)
        print(f"{name}: {model:g} model calls, {4 * tokens:.0f} characters, {calls:.0f} AWS calls")
    COUNTS.write_text(json.dumps({"requests": counts, "resources": made}, indent=1) + "\n")
