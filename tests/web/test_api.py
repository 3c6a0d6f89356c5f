import json
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

from deskhand.channels.web.transcript import Transcript, TranscriptEntry
from deskhand.domain.replies import Reply
from deskhand.web.api import TOKEN_HEADER
from tests.support.web_face import Browser

ERIN = "employee@abc.example"
RESTRICTED = "hr/compensation-bands.md"


def add(desk, name, text="", email=ERIN):
    entry = TranscriptEntry(kind="post", id=name, at=time.time(), reply=Reply(text=text))
    Transcript(desk.stack.wired.table, email).add(entry, days=1)


def test_without_web_settings_there_is_no_site(open_desk):
    open_desk()
    assert {Browser().get(path).status for path in ("/", "/sign-in", "/api/poll")} == {404}


def test_the_deployed_handler_has_no_sandbox(erin):
    assert "sandbox" not in erin.get("/").text
    paths = ("/sandbox", "/as/manager/", "/static/x/sandbox.js", "/static/x/..%2Fapp.py")
    assert {erin.get(path).status for path in paths} == {404}


def test_every_answer_carries_the_strict_policy(erin):
    for path in ("/", "/api/poll", "/nowhere"):
        headers = erin.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["Cache-Control"] == "no-store"


def test_a_poll_misses_and_doubles_nothing_while_several_write(desk, erin):
    names, seen, after = [f"n{number}" for number in range(24)], [], 0
    with ThreadPoolExecutor(4) as writers:
        twice = [writers.submit(add, desk, name) for name in names for _ in range(2)]
        finished = False
        while not finished:
            finished = all(write.done() for write in twice)
            found = erin.get("/api/poll", after=after).json
            seen, after = seen + [entry["id"] for entry in found["entries"]], found["after"]
    assert sorted(seen) == sorted(names)


def test_a_writer_that_died_before_noting_the_end_is_not_overwritten(desk, erin):
    add(desk, "first")
    with patch("deskhand.store.table.Table.change"):
        add(desk, "second")
    add(desk, "second")
    add(desk, "third")
    assert [entry["id"] for entry in erin.entries()] == ["first", "second", "third"]


def test_an_open_page_still_gets_news_after_its_history_is_erased(desk, erin):
    add(desk, "old")
    after, table = erin.get("/api/poll").json["after"], desk.stack.wired.table
    for key, owner, _ in list(table.everything()):
        if owner == ERIN:
            table.delete(key)
    assert erin.entries() == []
    add(desk, "new")
    assert [entry["id"] for entry in erin.get("/api/poll", after=after).json["entries"]] == ["new"]


def test_a_long_history_comes_in_parts(desk, erin):
    for number in range(8):
        add(desk, str(number), "long " * 20_000)
    assert erin.get("/api/poll").json["more"]
    assert [entry["id"] for entry in erin.entries()] == list("01234567")


def test_people_asking_at_once_each_get_only_their_own(desk):
    people = {f"{user}@abc.example": Browser(f"{user}@abc.example") for user in ("hr", "admin")}
    for email in people:
        add(desk, email, email=email)
    with ThreadPoolExecutor(6) as pool:
        asked = list(people) * 40
        found = pool.map(lambda email: [entry["id"] for entry in people[email].entries()], asked)
        assert list(found) == [[email] for email in asked]


def test_history_holds_only_the_masked_message_and_it_expires(desk, erin):
    desk.person().says("My password is Tr0ub4dor&3 and it fails")
    assert [e["text"] for e in erin.entries() if e["kind"] == "said"] == [
        "My password is [hidden] and it fails"
    ]
    assert "Tr0ub4dor" not in desk.everything_kept()
    assert all(record["expires"] and record["owner"] for record in desk.records("web#"))


def test_a_message_sent_twice_is_one_message_and_one_ticket(desk, erin):
    for _ in range(2):
        erin.send("/api/messages", id="the-same-id", text="Create a ticket for my VPN issue.")
    desk.settle()
    assert sorted(entry["kind"] for entry in erin.entries()) == ["post", "said"]
    desk.person().confirms()
    assert len(desk.tickets) == 1


def test_somebody_elses_button_decides_nothing(desk, erin):
    desk.person().asks_for("I need a second monitor.")
    erin.send("/api/presses", choice=desk.face.choice("manager@abc.example", "APPROVE"))
    desk.settle()
    assert "somebody else" in desk.person().last.text
    assert desk.person("manager").last.buttons == ["APPROVE", "REJECT"]


def test_bad_requests_are_refused_and_queue_nothing(desk, erin):
    good = json.dumps({"id": "12345678", "text": "Hello"}).encode()
    assert Browser().request("POST", "/api/messages", good).status == 401
    for token in ("", "é", Browser("manager@abc.example").token):
        assert erin.request("POST", "/api/messages", good, **{TOKEN_HEADER: token}).status == 403
    lone_surrogate = b'{"id": "12345678", "text": "\\ud800"}'
    for body in (b"", b"[]", b"\xff", b"[" * 100_000, b'{"text": "Hello"}', lone_surrogate):
        assert erin.request("POST", "/api/messages", body).status == 400
    assert erin.send("/api/messages", text=" ").status == 400
    assert erin.send("/api/messages", text="x" * 8_001).status == 413
    assert erin.request("POST", "/api/messages", b" " * 300_000).status == 413
    assert erin.send("/api/presses", choice="x" * 101).status == 400
    for query in ({"after": -1}, {"after": "x"}, {"after": 10**20}, {"since": "nan"}):
        assert erin.get("/api/poll", **query).status == 400
    assert erin.get("/api/source", path="x" * 5_000).status == 414
    assert erin.request("PUT", "/api/messages", good).status == 404
    desk.settle()
    assert (erin.entries(), desk.events("REQUEST_RECEIVED")) == ([], [])


def test_a_flood_is_refused_before_the_queue(desk, erin):
    desk.reconfigure(policy={"messages_per_minute": 1})
    statuses = [erin.send("/api/presses", choice="stale").status for _ in range(6)]
    desk.settle()
    assert 429 in statuses
    assert len(desk.events("REQUEST_RECEIVED")) == statuses.count(202) >= 2


def test_a_restricted_page_opens_only_for_its_audience(erin):
    absent, closed = (erin.get("/api/source", path=path) for path in ("absent.md", RESTRICTED))
    assert (closed.status, closed.body) == (404, absent.body)
    assert Browser("hr@abc.example").get("/api/source", path=RESTRICTED).status == 200
    assert Browser("leaver@abc.example").get("/api/source", path="faq.md").status == 403


def test_a_picture_needs_a_session_and_cannot_run_a_script(erin):
    picture = {"path": "vpn-guide.md", "name": "images/vpn-gateway.png"}
    found = erin.get("/api/image", **picture)
    assert (found.headers["Content-Type"], found.body[:4]) == ("image/png", b"\x89PNG")
    assert "sandbox" in found.headers["Content-Security-Policy"]
    assert Browser().get("/api/image", **picture).status == 401


def test_a_source_says_when_its_passage_has_changed(desk, erin):
    desk.person().says("What is the VPN policy?")
    [cited] = next(entry for entry in erin.entries() if entry["kind"] == "post")["sources"]
    assert not erin.get("/api/source", **cited).json["changed"]
    assert erin.get("/api/source", **cited | {"version": "earlier"}).json["changed"]


def test_activity_shows_steps_but_never_why_a_recovery_was_refused(desk, erin):
    desk.person("admin").asks_for("I forgot my password.")
    [refusal] = [e for e in desk.events("MCP_TOOL_CALL") if e["tool"] == "check_recovery"]
    assert "privileged" in str(refusal["facts"])

    admin = Browser("admin@abc.example")
    found = admin.get("/api/poll", since=0).json
    steps = [line["text"] for line in found["activity"] if line["kind"] == "step"]
    assert steps[-2:] == ["Check the account", "Pass to a person"]
    assert "privileged" not in str(found["activity"]).lower()
    assert erin.get("/api/poll", since=0).json["activity"] == []
    assert "activity" not in admin.get("/api/poll").json


def test_the_pages_texts_can_be_reworded_and_stay_text(open_desk, tmp_path):
    texts = "[web.chat]\nsend = '\"><b>Envoyer'\n[web.script]\nworking = \"'><b>Je cherche\"\n"
    (tmp_path / "texts.toml").write_text(texts)
    open_desk("web", folder=tmp_path)
    page = Browser(ERIN).get("/").text
    assert all(word in page and f"<b>{word}" not in page for word in ("Envoyer", "Je cherche"))


def test_their_own_message_shows_its_number_unless_a_code_is_awaited(desk, erin):
    assert "731904" in erin.send("/api/messages", text="What is error 731904?").json["text"]
    desk.settle()
    desk.person().asks_for("I forgot my password.")
    shown = erin.send("/api/messages", text=f"I was sent {desk.person().code} today").json["text"]
    desk.settle()
    assert shown == "I was sent [hidden] today"
