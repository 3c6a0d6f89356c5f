"""What each release stored opens whole, and its unfinished work carries on."""

import json
import shutil
import time
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

import pytest

from deskhand.approval.approvers import Chase
from deskhand.approval.codes import Attempts
from deskhand.channels.web import transcript
from deskhand.config.schema import Config
from deskhand.features.access import grants, reasons
from deskhand.features.tickets import follow_up, records
from deskhand.operations.setup import load
from deskhand.router.queue import Tagged
from deskhand.runtime import aws, remote
from deskhand.store import (
    admin_log,
    attachments,
    cases,
    corrections,
    gaps,
    ledger,
    matters,
    outages,
    pins,
    stops,
    syncs,
    threads,
    timers,
    trace,
    waits,
)
from deskhand.store.migrations import from_format_1, upgrade_item
from deskhand.store.table import DAY, Key, Record
from deskhand.tools import effects, loop
from deskhand.tools.tool import Invocation
from tests.releases.moves import moved
from tests.releases.record import PAGE, TABLES

RELEASES = sorted(Path(__file__).parent.glob("*.jsonl"))
KINDS = {
    "asked": Record,
    "attachments": attachments.StoredFile,
    "audit": effects.Audit,
    "audit#admin": admin_log.AdminAct,
    "case": cases.Case,
    "case_ended": ledger._CaseEnded,
    "corrections": corrections.Correction,
    "days": Record,
    "effect": effects.Effect,
    "events": trace.Trace,
    "gap_topics": gaps.GapTopics,
    "gaps": gaps.Gap,
    "last_sync": syncs.LastSync,
    "matters": matters.StoredMatter,
    "outage": outages.Subscriber,
    "outages": outages.Outage,
    "person attempts": Attempts,
    "person filed": records.Filed,
    "person grant": grants.Grant,
    "person running": cases.Running,
    "pins": pins.Pin,
    "plan": loop.StoredPlan,
    "reason": reasons.AcceptedReason,
    "reports": outages.Minute,
    "requests": Record,
    "stops": stops.Stop,
    "thread": threads.Thread,
    "ticket": follow_up.Reported,
    "timers": timers.Timer,
    "told": corrections.CitedTo,
    "turn": threads.Turn,
    "wait": waits.Wait,
    "waiting": Record,
    "web end": transcript._End,
    "web": transcript.TranscriptEntry,
}


def parts_of(release):
    parts = defaultdict(list)
    for line in release.read_text().splitlines():
        [(part, content)] = json.loads(line).items()
        parts[part].append(content)
    return parts


@pytest.fixture(params=RELEASES, ids=lambda file: file.stem)
def stored(request):
    return parts_of(request.param)


@pytest.fixture
def desk(stored, time_machine, open_desk, tmp_path):
    """Today's code on that release's tables, a minute after it wrote them."""
    time_machine.move_to(stored["at"][0] + 60)
    (tmp_path / "allowance.md").write_text(PAGE.format(450))
    desk = open_desk("web", sources=[{"kind": "folder", "path": str(tmp_path)}])
    for table in TABLES:
        for item in stored[table]:
            aws.client("dynamodb").put_item(TableName=table, Item=item)
    return desk


def losses(old, new, path=""):
    """The places in `old` whose values `new` lacks. It may have more, and sets have no order."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [lost for k, v in old.items() for lost in losses(v, new.get(k, ...), f"{path}.{k}")]
    if isinstance(old, list) and isinstance(new, list):
        return [path for value in old if all(losses(value, other) for other in new)]
    return [] if old == new else [path]


def lost_by(kind, old):
    adapter = remote.adapter(kind)
    new = adapter.validate_json(upgrade_item(json.dumps(old)))
    return losses(moved(old), adapter.dump_python(new, mode="json"))


def test_this_release_is_on_record():
    assert version("deskhand") in [file.stem for file in RELEASES]


def test_every_record_opens_whole(stored, desk):
    for item in (item for item in stored[TABLES[0]] if "data" in item):
        key, old = Key(item["pk"]["S"], item["sk"]["S"]), json.loads(item["data"]["S"])
        group, member = (part.partition("#")[0] for part in key)
        kind = KINDS.get(key.partition) or KINDS.get(f"{group} {member}") or KINDS[group]
        record = desk.stack.wired.table.get(kind, key)
        new = record.model_dump(mode="json")
        if group == "timers":
            work = remote.adapter(Invocation | effects.Begun | Chase | cases.Watch)
            old["work"] = json.loads(old["work"])
            new["work"] = work.dump_python(work.validate_json(new["work"]), mode="json")
        assert losses(moved(old), new) == [], key


def test_the_settings_and_what_was_on_the_queue_open_whole(stored, tmp_path):
    (tmp_path / "deskhand.toml").write_text(stored["settings"][0])
    assert load(tmp_path).company.name == "ABC Technologies"
    assert lost_by(Config, stored["config"][0]) == []
    assert [lost_by(Tagged, item) for item in stored["queued"]] == [[]] * len(stored["queued"])


def test_a_field_that_is_dropped_would_be_noticed():
    assert lost_by(cases.Running, {"case": "1", "since": 2}) == [".since"]


def test_a_moved_value_that_is_dropped_would_be_noticed():
    items = (
        item for item in parts_of(RELEASES[0])[TABLES[0]] if item["pk"]["S"].startswith("thread#")
    )
    item = next(item for item in items if "Lucidchart" in item["data"]["S"])
    old, new = item["data"]["S"], from_format_1(item["pk"]["S"], item["data"]["S"])
    wait = json.loads(old)["open"][0]
    new = threads.Thread.model_validate_json(new).model_dump_json()
    assert losses(moved(json.loads(old)), json.loads(new)) == []
    for value in ("for two days", wait["asking"]["wait"], wait["posts"][0]["turn"]):
        assert losses(moved(json.loads(old)), json.loads(new.replace(value, "")))


def test_a_companys_folder_loads_unchanged(stored, tmp_path):
    (tmp_path / "deskhand.toml").write_text(stored["settings"][0])
    shutil.copy(Path(__file__).with_name("0.1.0-texts.toml"), tmp_path / "texts.toml")
    assert load(tmp_path).texts("ticket.not_found") == "x"

    (folder := tmp_path / "workflows").mkdir()  # with copies of its own of that release's workflows
    for name, workflow in stored["config"][0]["workflows"].items():
        if name in ("service", "code_test"):  # the desk's own
            continue
        (folder / f"{name}.asl.json").write_text(json.dumps(workflow.pop("asl")))
        texts = [f"{json.dumps(k)} = {json.dumps(v)}" for k, v in workflow.pop("texts").items()]
        fields = [f"{k} = {json.dumps(v)}" for k, v in workflow.items() if v is not None]
        (folder / f"{name}.toml").write_text("\n".join([*fields, "[texts]", *texts]))
    assert load(tmp_path).workflows.keys() >= stored["config"][0]["workflows"].keys()


def test_unfinished_work_carries_on(desk):
    employee, hr, admin = (desk.person(name) for name in ("employee", "hr", "admin"))
    assert "300 euros" in employee.heard
    assert "Glad" in employee.presses("That helped")
    assert "450 euros" in admin.presses("Review them")
    admin.says("admin outage close VPN")
    assert "VPN is resolved" in hr.last.text
    desk.person("manager").says("approve")
    assert "approved" in employee.last.text

    assert "isn't right" in desk.person("locked").says("000000")
    assert "6-digit code" in desk.person("locked").says("send a new code")

    assert "app-lucidchart" in employee.account.person.groups
    desk.tick(time.time() + 3 * DAY)
    assert "app-lucidchart" not in employee.account.person.groups
