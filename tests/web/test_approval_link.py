import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from deskhand.approval import approvers, link_codes, waits
from deskhand.sandbox.demo.gateway import Gateway
from tests.support.web_face import Browser

MANAGER = "manager@abc.example"


@pytest.fixture
def unsigned(open_desk):
    """A company with no sign-in."""
    return open_desk("terminal")


def ask(desk, text="I need a second monitor."):
    desk.person().asks_for(text)
    return mailed_link(desk)


def mailed_link(desk):
    return re.search(r"/approve/\S+", desk.sent("email", MANAGER)[-1].text)[0]


def mailed_code(desk):
    return desk.sent("email", MANAGER)[-1].text[:6]


def decide(desk, link, **form):
    """Presses, and types the code that the press brings."""
    browser = Browser()
    assert browser.submit(link, **form).status == 202
    return browser.submit(link, **form, code=mailed_code(desk))


def approval(desk):
    [wait] = [wait for wait in desk.records("wait#") if wait["kind"] == "approval"]
    return wait


def alter(desk, **fields):
    services = desk.stack.wired.services
    waits.change(services, approval(desk)["id"], lambda wait: wait.__dict__.update(fields))


def test_the_page_shows_who_asks_for_what_as_text_and_leaks_nowhere(unsigned):
    page = Browser().get(ask(unsigned, "I need a second monitor <b>today</b>."))
    assert all(words in page.text for words in ("Erin Okafor", "second monitor &lt;b&gt;today"))
    assert page.headers["Cache-Control"] == "no-store"
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert "<script" not in page.text


def test_link_scanners_leave_it_pending_and_the_later_click_works(unsigned, open_page):
    link, scanner = ask(unsigned), Browser()
    before = approval(unsigned)
    assert scanner.request("HEAD", link).status == 200
    assert scanner.get(link, choice="approve").status == 200
    assert scanner.submit(link).status == 400
    with (
        Gateway(0) as gateway,
        gateway.answering(unsigned.stack.http),
        open_page(gateway.url + link) as page,
    ):
        page.wait_for_load_state("networkidle")
        page.evaluate("document.forms[0].submit()")
        page.get_by_text("nothing was done").wait_for()
        unsigned.settle()
        assert approval(unsigned) == before

        page.goto(gateway.url + link)
        page.get_by_role("button", name="APPROVE").click()
        page.get_by_label("Code").wait_for()
        page.get_by_label("Code").fill(mailed_code(unsigned))
        page.keyboard.press("Enter")
        page.get_by_text("Approved by Marcus Lindqvist").wait_for()
    unsigned.settle()
    assert "MOCK-JIRA-001" in unsigned.person().last.text


def test_a_link_works_once_and_passes_on_the_reason_without_its_secrets(unsigned):
    link, reason = ask(unsigned), "No budget.\r\nThe shop's password is Hunter2!x"
    assert Browser().submit(link, choice="reject", reason="x" * 501).status == 413
    page = decide(unsigned, link, choice="reject", reason=reason).text
    assert "Rejected by Marcus" in page and "it was hidden" in page
    for again in (Browser().submit(link, choice="approve"), Browser().get(link)):
        assert (again.status, "Rejected by Marcus" in again.text) == (410, True)
        assert "monitor" not in again.text
    unsigned.settle()
    assert "> No budget." in unsigned.person().heard
    assert "Rejected by Marcus" in unsigned.person("manager").last.text
    assert "Hunter2" not in unsigned.everything_kept()
    assert link.partition(".")[2] not in unsigned.everything_kept()
    assert unsigned.tickets == []


def test_the_code_counts_only_in_the_browser_and_for_the_choice_that_asked(unsigned):
    link, manager, requester = ask(unsigned), Browser(), Browser()
    manager.get(link)
    for _ in ("a double", "click"):
        assert manager.submit(link, choice="reject").status == 202
    code = mailed_code(unsigned)
    assert len(unsigned.sent("email", MANAGER)) == 2
    assert requester.submit(link, choice="reject", code=code).status == 403
    assert manager.submit(link, choice="approve", code=code).status == 403
    assert approval(unsigned)["outcome"] == ""
    assert not re.search(rf"(?<![\w.]){code}(?!\w)", unsigned.everything_kept())
    for _ in ("a double", "click"):
        page = manager.submit(link, choice="reject", code=f" {code[:3]} {code[3:]}")
        assert (page.status, "Your decision is recorded" in page.text) == (200, True)


def test_guesses_codes_and_their_life_are_limited(unsigned, monkeypatch):
    link, browser = ask(unsigned), Browser()
    browser.submit(link, choice="approve")
    code = mailed_code(unsigned)
    for guess in (*(f"{(int(code) + n) % 10**6:06}" for n in (1, 2, 3)), code):
        assert browser.submit(link, choice="approve", code=guess).status == 403
    assert browser.submit(link, choice="approve", code=code, resend="yes").status == 202
    monkeypatch.setattr(link_codes, "MINUTES", 0)
    assert "expired" in browser.submit(link, choice="approve", code=mailed_code(unsigned)).text
    assert [Browser().submit(link, choice="approve").status for _ in range(9)] == [202] * 8 + [403]
    assert approval(unsigned)["outcome"] == ""
    unsigned.person("manager").presses("APPROVE")
    assert approval(unsigned)["outcome"] == "approved"


def test_a_link_expires_with_its_wait(unsigned):
    link = ask(unsigned)
    alter(unsigned, deadline=time.time() - 1)
    late = Browser().submit(link, choice="approve")
    assert (late.status, "Expired" in late.text, approval(unsigned)["outcome"]) == (410, True, "")


def test_a_wrong_link_shows_and_decides_nothing(unsigned):
    link = ask(unsigned)
    for wrong in (link[:-1], link.partition(".")[0], "/approve/.", "/approve/" + "x" * 3_000):
        assert Browser().submit(wrong, choice="approve").status == 404
    assert Browser().submit(link, choice="withdraw").status == 400
    assert approval(unsigned)["outcome"] == ""


def test_an_approver_who_has_left_cannot_decide(unsigned):
    link, account = ask(unsigned), unsigned.person("manager").account
    account.person = account.person.model_copy(update={"status": "inactive"})
    unsigned.connectors.directory.hire(account)
    assert Browser().submit(link, choice="approve").status == 403
    assert approval(unsigned)["outcome"] == ""


@pytest.mark.parametrize(("channel", "status"), [("terminal", 403), ("web", 200)])
def test_a_sensitive_request_needs_sign_in_or_chat(open_desk, channel, status):
    desk = open_desk(channel, policy={"recovery": {"manager_confirms": True}})
    desk.person().asks_for("I forgot my password.")
    desk.person().says(desk.person().code)
    browser = Browser(MANAGER if channel == "web" else None)
    assert browser.submit(mailed_link(desk), choice="approve").status == status
    desk.settle()
    assert approval(desk)["outcome"] == ("approved" if status == 200 else "")


def test_with_sign_in_only_the_approvers_own_session_sees_or_decides(desk, erin):
    link, manager = ask(desk), Browser(MANAGER)
    for browser, status in ((Browser(), 401), (erin, 403), (Browser("director@abc.example"), 403)):
        for answer in (browser.get(link), browser.submit(link, choice="approve")):
            assert (answer.status, "monitor" in answer.text) == (status, False)
    assert manager.submit(link, choice="approve", token="").status == 403
    assert approval(desk)["outcome"] == ""
    for _ in ("a double", "click"):
        assert "Your decision is recorded" in manager.submit(link, choice="approve").text
    assert manager.submit(link, choice="reject").status == 410
    desk.settle()
    assert len(desk.tickets) == 1


@pytest.mark.parametrize("winner", ["chat", "link"])
def test_approving_in_chat_and_rejecting_by_mail_at_once_is_one_decision(desk, monkeypatch, winner):
    link, decide = ask(desk), approvers.decide_as
    both_saw_it_open, decided = threading.Barrier(2, timeout=60), threading.Event()

    def racing(services, wait, email, choice, *rest):
        both_saw_it_open.wait()
        if (choice == "approve") != (winner == "chat"):
            assert decided.wait(60)
        try:
            return decide(services, wait, email, choice, *rest)
        finally:
            decided.set()

    monkeypatch.setattr(approvers, "decide_as", racing)
    with ThreadPoolExecutor() as pool:
        by_mail = pool.submit(Browser(MANAGER).submit, link, choice="reject")
        desk.person("manager").presses("APPROVE")
        page = by_mail.result()
    desk.settle()

    outcome = f"{'Approved' if winner == 'chat' else 'Rejected'} by Marcus Lindqvist"
    assert (page.status, outcome in page.text) == (410 if winner == "chat" else 200, True)
    assert (f"already settled. {outcome}" in desk.person("manager").heard) == (winner == "link")
    assert outcome in desk.person().seen[1].text
    assert desk.person().heard.count("your equipment request") == 1
    assert len(desk.tickets) == (winner == "chat")
