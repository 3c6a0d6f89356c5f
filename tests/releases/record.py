"""Keeps what this release stores, for every later one to open: python -m tests.releases.record"""

import json
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import tests.conftest  # noqa: F401 - dummy credentials
from deskhand.channels.web.transcript import address_of
from deskhand.deploy.starter import start
from deskhand.runtime import aws
from deskhand.sandbox.resources import STACK
from deskhand.store import attachments
from tests.support.desk import running_desk

TABLES = (STACK, f"{STACK}-sandbox")
PAGE = "# Home office allowance\n\nThe home office allowance is {} euros a year.\n"


def live_through_a_day(desk, page):
    """Leaves one of each kind of record, and several things unfinished."""
    employee, hr, admin = (desk.person(name) for name in ("employee", "hr", "admin"))
    employee.says("How much is the home office allowance?")
    page.write_text(PAGE.format(450))
    admin.says("admin sync")
    employee.asks_for("I need Lucidchart for two days")
    employee.asks_for("I need Claude to summarise our public supplier contracts for the audit")
    hr.asks_for("Create a ticket for my broken chair.")
    hr.says("Cancel MOCK-JIRA-001")
    hr.presses("Cancel MOCK-JIRA-001")
    admin.says("admin outage declare VPN: The London gateway is down")
    hr.says("My VPN won't connect.")
    hr.says("I can't access Confluence")
    admin.says("admin pin How much is the home office allowance? => It is 450 euros a year.")
    admin.presses("1. Home office allowance")
    admin.says("admin stop send_email")
    newhire = desk.person("newhire")
    newhire.says("Do we have a policy on office llamas?")
    newhire.asks_for("add me to the social mailing list, I am organising the quiz")
    newhire.says("the printer on floor 3 keeps jamming")
    desk.person("locked").asks_for("I forgot my password.")
    attachments.keep(desk.stack.wired.table, hr.email, address_of(hr.email), "1", "a.png", b"-")


def record(folder):
    page, queued = folder / "documents" / "allowance.md", {}
    page.parent.mkdir()
    page.write_text(PAGE.format(300))

    def keep(params, **_):
        for message in params.get("Entries", [params]):
            item = json.loads(message["MessageBody"])
            queued.setdefault(item["kind"], item)

    with running_desk("web", sources=[{"kind": "folder", "path": str(page.parent)}]) as desk:
        for call in ("SendMessage", "SendMessageBatch"):
            aws.client("sqs").meta.events.register(f"provide-client-params.sqs.{call}", keep)
        live_through_a_day(desk, page)
        tables = {name: aws.client("dynamodb").scan(TableName=name)["Items"] for name in TABLES}
        config = desk.stack.config.model_dump_json().replace(str(page.parent), "kb")
    start(folder)
    yield {"at": time.time()}
    yield {"settings": (folder / "deskhand.toml").read_text()}
    yield {"config": json.loads(config)}
    yield from ({"queued": item} for item in queued.values())
    yield from ({name: item} for name, items in tables.items() for item in items)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = [json.dumps(line) + "\n" for line in record(Path(scratch).resolve())]
    Path(__file__).with_name(f"{version('deskhand')}.jsonl").write_text("".join(lines))
