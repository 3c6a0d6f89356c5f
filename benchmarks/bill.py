"""A month's bill, from the measured counts and list prices (us-east-1, no free tiers).

python -m benchmarks.bill --requests 8000 --model claude-sonnet-5-6 --search highly-available
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from deskhand.config.models import ProviderSettings
from deskhand.engines.prices import Tokens, cost_usd
from deskhand.runtime import topology

DAYS, HOURS = 30, 730
MIX = {"question": 0.6, "action": 0.15, "two_fixes": 0.05}
MIX |= dict.fromkeys(("password_reset", "slow_laptop", "vpn", "equipment_request"), 0.05)

# Assumed, since neither Claude nor AWS could be timed.
MODEL_SECONDS = {"classify": 1.0, "answer": 2.5, "plan": 1.5}
WAITING_FOR = {"classify": ("turn",), "answer": ("turn", "rag"), "plan": ("turn", "tools")}
THINKING_TOKENS = 300  # on each call that thinks
CHARACTERS_A_TOKEN = 2.5  # the counts are the double's, at 4
SECOND_SEARCHES = 0.15  # of answers, each of which is then searched for and written again
CACHE_MISSES = 0.02  # of calls, which write the prompt cache anew
IDLE_TICK_SECONDS = 0.05  # each function's, mostly waiting for S3 and the table
SLOWER_CORE = 2  # a Graviton core against the one that measured
SAAS_SECONDS = {"turn": 1.5, "tools": 0.6, "approval": 0.2}  # vendors' calls, and the typing pause
LOG_BYTES_PER_INVOCATION = 600  # Lambda's own lines, and metrics
LOG_BYTES_PER_TRANSITION = 2000  # Step Functions' own, about five events

USD = {
    "invocation": 0.20e-6,
    "GB-second": 0.0000133334,
    "api": 1.00e-6,
    "queue": 0.50e-6,
    "write unit": 0.625e-6,
    "read unit": 0.125e-6,
    "table GB": 0.25 + 0.20,  # with point-in-time recovery
    "transition": 25e-6,
    "log GB": 0.50 + 0.03,
    "trace": 5e-6,
    "S3 read": 0.40e-6,
    "secret read": 5e-6,
    "mail": 0.10e-3,
    "sms": 0.009,  # to the US, with carrier fees
    "metric": 0.30,
    "AWS::CloudWatch::Alarm": 0.10,
    "AWS::CloudWatch::Dashboard": 3.00,
    "AWS::SecretsManager::Secret": 0.40,
}
# Nodes, and the price of an hour of each. Each has 20 GB of gp3 at $0.122.
SEARCH = {"embedded": (0, 0.0), "managed": (1, 0.073), "highly-available": (3, 0.073)}


def bill(requests, model="claude-haiku-5-5", search="managed", sms=True, secrets=0):
    """`secrets` are on top of those for Slack, Okta, Jira and Claude."""
    counts = json.loads(Path(__file__).with_name("counts.json").read_text())
    used = Counter()
    for kind, share in MIX.items():
        used.update(
            {what: n * share * requests * DAYS for what, n in counts["requests"][kind].items()}
        )
    for what in list(used):
        if what.endswith(" answer") or what in ("seconds rag", "awaited rag"):
            used[what] *= 1 + SECOND_SEARCHES
    minutes, ticked = HOURS * 60, (*topology.TICKED, *topology.KEPT_WARM)
    ticks, syncs = minutes * len(ticked), minutes / topology.SYNC_MINUTES
    invocations = sum(used[f"invocations {name}"] for name in topology.FUNCTIONS) + ticks + syncs
    scheduled = minutes * IDLE_TICK_SECONDS * sum(map(_gigabytes, ticked))
    scheduled += syncs * 5 * _gigabytes("sync")
    instances = len(ticked) if requests else 0  # each reads about two secrets every five minutes
    reads = 2 * (used["reads"] + ticks)  # up to 8 KB each
    queue = used["invocations turn"] * 3 + 5 * minutes * 3  # five pollers, every 20 seconds
    logs = used["log bytes"] + invocations * LOG_BYTES_PER_INVOCATION
    logs += used["transitions"] * LOG_BYTES_PER_TRANSITION
    traces = used["invocations ingress"] + used["invocations turn"] + ticks
    fixed = {kind: n * USD[kind] for kind, n in counts["resources"].items() if kind in USD}
    nodes, hourly = SEARCH[search]
    return {
        "Model": _model(used, model) + _schema_warming(counts, model) if model else 0,
        "Search": nodes * (hourly * HOURS + 20 * 0.122),
        "Lambda": invocations * USD["invocation"]
        + (_gb_seconds(used, model) + scheduled) * USD["GB-second"],
        "Step Functions": used["transitions"] * USD["transition"],
        "DynamoDB": used["write units"] * USD["write unit"]
        + reads * USD["read unit"]
        + used["stored bytes"] * 3 / 1e9 * USD["table GB"],  # three months are kept
        "API, queue, S3 and mail": used["invocations ingress"] * USD["api"]
        + queue * USD["queue"]
        + used["mail"] * USD["mail"]
        + ticks * USD["S3 read"]
        + 0.5,
        "Logs, traces and metrics": logs / 1e9 * USD["log GB"]
        + traces * USD["trace"]
        + (8 if requests else 1) * USD["metric"],
        "Alarms, dashboard and secrets": sum(fixed.values())
        + secrets * USD["AWS::SecretsManager::Secret"]
        + instances * 2 * minutes / 5 * USD["secret read"],
        "SMS": used["sms"] * USD["sms"] if sms else 0,
    }


def _model(used, model):
    total = 0
    for job in MODEL_SECONDS:
        if calls := used[f"model {job}"]:
            average = {kind: used[f"{kind} {job}"] / calls for kind in Tokens.__dataclass_fields__}
            total += calls * _call(job, average, model, CACHE_MISSES)
    return total


def _schema_warming(counts, model):
    action = Counter(counts["requests"]["action"])
    tokens = {kind: action[f"{kind} classify"] for kind in Tokens.__dataclass_fields__}
    return HOURS * 60 / topology.SCHEMA_MINUTES * _call("classify", tokens, model, misses=1)


def _call(job, counted, model, misses):
    tokens = {kind: n * 4 / CHARACTERS_A_TOKEN for kind, n in counted.items()}
    cached = tokens["cache_read_tokens"] + tokens["cache_write_tokens"]
    tokens |= {"cache_read_tokens": cached * (1 - misses), "cache_write_tokens": cached * misses}
    if job != "classify" or "haiku" not in model:
        tokens["output_tokens"] += THINKING_TOKENS
    rounded = Tokens(**{kind: round(n) for kind, n in tokens.items()})
    return cost_usd(ProviderSettings(kind="anthropic"), model, rounded)


def _gb_seconds(used, model):
    def on_lambda(what, name):
        return used[f"{what} {name}"] * SLOWER_CORE / topology.FUNCTIONS[name].core

    total = 0
    for name in topology.FUNCTIONS:
        seconds = on_lambda("seconds", name)
        seconds += used[f"invocations {name}"] * SAAS_SECONDS.get(name, 0)
        if name == "turn":
            seconds += sum(on_lambda("awaited", callee) for callee in topology.FUNCTIONS)
        for job, waiting in WAITING_FOR.items():
            seconds += used[f"model {job}"] * MODEL_SECONDS[job] if model and name in waiting else 0
        total += seconds * _gigabytes(name)
    return total


def _gigabytes(function):
    return topology.FUNCTIONS[function].memory_mb / 1024


def show(title, lines):
    parts = ", ".join(f"{name} {usd:.2f}" for name, usd in lines.items() if usd)
    print(f"{title}: ${sum(lines.values()):,.2f} ({parts})")


def run(options):
    show("Default, 8,000 a day", bill(8000))
    show("No model", bill(8000, model=""))
    show("Sonnet", bill(8000, model="claude-sonnet-5-6"))
    show("Highly available search", bill(8000, search="highly-available"))
    show("Without SMS", bill(8000, sms=False))
    show("The embedded index", bill(8000, search="embedded"))
    show("Idle, embedded index", bill(0, search="embedded"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=8000, help="a day")
    parser.add_argument("--model", default="claude-haiku-5-5", help='"" for the local engine')
    parser.add_argument("--search", choices=SEARCH, default="managed")
    parser.add_argument("--no-sms", dest="sms", action="store_false", help="codes go by mail")
    parser.add_argument(
        "--secrets", type=int, default=0, help="for further channels and connectors"
    )
    show("A month", bill(**vars(parser.parse_args())))
