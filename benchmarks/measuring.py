"""What the benchmarks share."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from deskhand.connectors.sandbox.company import new_account
from deskhand.runtime import aws
from deskhand.runtime.paths import cache_dir
from deskhand.sandbox.lambdas import running_function

DATA = Path(__file__).parents[2] / "shared/data"
HANDBOOK = DATA / "answers/tts-handbook/docs"
DESKHAND = Path(sys.executable).with_name("deskhand")


class Ran(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def process(*command, env=None, cwd=None):
    began = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        child = subprocess.Popen(list(map(str, command)), env=env, cwd=cwd, **streams)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        errors.seek(0)
        assert status == 0, f"{command} failed:\n{errors.read().decode(errors='replace')}"
    return Ran(time.perf_counter() - began, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def timed(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def compare(what, ours, beside, unit="s"):
    print(
        f"{what}: {ours:.3g} {unit} beside {beside:.3g} {unit} = {ours / beside:.3f}x", flush=True
    )


def questions(name="tts-handbook"):
    lines = (DATA / f"answers/{name}/questions.jsonl").read_text().splitlines()
    return [json.loads(line)["question"] for line in lines]


def hire(desk, count):
    emails = [f"person{number}@abc.example" for number in range(count)]
    for email in emails:
        desk.connectors.directory.hire(new_account(email, email))
    return [desk.person(email) for email in emails]


@contextmanager
def scratch_cache():
    """An empty cache, but for the models, which the baseline also has on disk."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "models").symlink_to(cache_dir() / "models")
        with patch.dict(os.environ, DESKHAND_CACHE=folder):
            yield Path(folder)


def _units(operation, asked, sizes):
    """DynamoDB bills a write by the started kilobyte of its item, and twice in a transaction."""
    if operation == "BatchGetItem":
        return {"reads": sum(len(table["Keys"]) for table in asked["RequestItems"].values())}
    if operation in ("GetItem", "Query"):
        return {"reads": 1}
    parts = [part for action in asked.get("TransactItems", ()) for part in action.values()]
    kilobytes = sum(_kilobytes(write, sizes) for write in parts or [asked])
    return {"write units": kilobytes * (2 if parts else 1)}


def _kilobytes(write, sizes):
    """The larger of the item before and after, also where it is only checked or deleted."""
    fields = write.get("Item") or write["Key"]
    key = (fields["pk"]["S"], fields["sk"]["S"])
    size = sum(len(f"{name}{v}".encode()) for name, of in fields.items() for v in of.values())
    before = sizes.get(key, 0)
    if "Item" in write:
        sizes[key] = size
    return max(before, size) // 1024 + 1


@contextmanager
def aws_calls():
    """Counts the functions' AWS calls, and the kilobytes that DynamoDB bills writes by."""
    counts, sizes = Counter(), {}

    def count(event_name, request, **_):
        service, operation = event_name.split(".")[1:]
        body = request.body if isinstance(request.body, bytes) else b""
        local_only = b"deskhand-sandbox" in body or operation == "CreateStateMachine"
        if running_function.get() and not local_only:
            counts[f"{service}.{operation}"] += 1
            if service == "dynamodb":
                counts.update(_units(operation, json.loads(body), sizes))

    services = ("dynamodb", "sqs", "stepfunctions", "s3", "secretsmanager")
    for service in services:
        aws.client(service).meta.events.register("request-created", count)
    try:
        yield counts
    finally:
        for service in services:
            aws.client(service).meta.events.unregister("request-created", count)
