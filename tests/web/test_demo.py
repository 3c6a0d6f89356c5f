import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
from playwright.sync_api import expect

from deskhand.cli.documents import index
from deskhand.cli.main import main
from deskhand.connectors.sandbox.company import in_days
from deskhand.sandbox.demo.gateway import Gateway
from deskhand.sandbox.demo.run import demo_config, serving
from deskhand.sandbox.demo.sandbox import Sandbox
from deskhand.sandbox.demo.site import DemoSite
from deskhand.sandbox.stack import LocalStack
from deskhand.sandbox.wiring import LocalWiring

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@contextmanager
def running_demo(kb=None):
    config = demo_config(kb)
    index(config)
    with Gateway(0) as gateway, serving(gateway, config):
        yield gateway.url + "/"


@pytest.fixture
def demo():
    with running_demo() as url:
        yield url


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def confirm(page):
    """Presses the first button of a read-back."""
    read_back = page.locator(".post", has=page.get_by_role("button", name="Never mind"))
    read_back.last.get_by_role("button").first.click()


def tab_to(page, name, key="Tab"):
    for _ in range(60):
        page.keyboard.press(key)
        if page.evaluate("document.activeElement.textContent").startswith(name):
            return
    raise AssertionError(f"{key} never reaches “{name}”")


def test_the_command_serves_the_folders_company_and_stops_cleanly(tmp_path):
    main(["init", str(tmp_path), "--name", "Real Company", "--domain", "real.example"])
    command = [sys.executable, "-m", "deskhand", "demo", "--no-browser", "--port", "0"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            assert "Real Company" in httpx2.get(url, follow_redirects=True).text
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_a_busy_or_impossible_port_is_named(capsys):
    with Gateway(0) as busy:
        assert main(["demo", "--port", str(busy.server_port)]) == 2
    assert f"Port {busy.server_port} is in use" in capsys.readouterr().err
    assert main(["demo", "--port", "70000"]) == 2
    assert "70000 is not a port" in capsys.readouterr().err


def test_a_request_under_way_ends_before_local_mode_does(monkeypatch):
    """After that it would reach the real AWS, so this one calls nothing."""
    begun, closed, close = threading.Event(), threading.Event(), LocalStack.__exit__

    def serve(site, event):
        begun.set()
        return {"statusCode": 500 if closed.wait(0.5) else 200, "headers": {}}

    monkeypatch.setattr(DemoSite, "serve", serve)
    monkeypatch.setattr(LocalStack, "__exit__", lambda *of: (closed.set(), close(*of))[1])
    with ThreadPoolExecutor(1) as browser, running_demo() as url:
        answer = browser.submit(httpx2.get, url)
        assert begun.wait(10)

    assert closed.is_set()
    assert answer.result().status_code == 200


def test_starting_the_demo_asks_claude_nothing(model, monkeypatch):
    monkeypatch.setattr(LocalWiring, "claude", model)
    with running_demo():
        assert model.calls == []


def test_another_site_cannot_use_the_demo(demo):
    home = f"{demo}as/employee/"
    assert httpx2.get(home).status_code == 200
    for headers in (
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
    ):
        assert httpx2.get(home, headers=headers).status_code == 403
    assert {httpx2.get(home + path).status_code for path in ("sandbox", "api/poll")} == {403}


def test_an_answer_its_source_and_its_buttons_by_keyboard_alone(demo, open_page):
    with open_page(demo) as page:
        expect(page.get_by_text("How can I help, Erin?")).to_be_visible()
        page.keyboard.type("What is the VPN policy?\n")
        expect(page.get_by_role("log")).to_contain_text("You must use the VPN")
        tab_to(page, "VPN guide", "Shift+Tab")
        page.keyboard.press("Enter")
        expect(page.locator(".cited")).to_contain_text("You must use the VPN")
        expect(page.locator(".cited")).to_be_focused()
        page.keyboard.press("Escape")
        tab_to(page, "That helped")
        page.keyboard.press("Space")
        expect(page.get_by_text("Answered: That helped")).to_be_focused()
        expect(page.get_by_role("log")).to_contain_text("Glad to hear it")
        tab_to(page, "Activity")
        page.keyboard.press("ArrowRight")
        expect(page.get_by_role("tabpanel", name="Phone")).to_be_visible()

        before = page.get_by_role("log").inner_text()
        page.reload()
        expect(page.get_by_role("log")).to_have_text(before, use_inner_text=True)


@pytest.fixture
def marked_up(tmp_path):
    body = f"Bicycle parking is in the basement. {MARKUP} [Map](javascript:alert(1))"
    picture = "![Plan](https://pictures.example/plan.png)"
    (tmp_path / "bikes.md").write_text(f"# Bicycles\n\n## Bicycle parking\n\n{body}\n\n{picture}")
    with running_demo(tmp_path) as url:
        yield url


def test_markup_in_messages_documents_mail_and_tickets_stays_text(marked_up, open_page):
    with open_page(marked_up) as page:
        say(page, "Where is the bicycle parking?")
        page.locator(".source").click()
        expect(page.locator(".cited")).to_contain_text("Bicycle parking is in the basement")
        expect(page.locator("#reader a[href^=javascript], #reader b")).to_have_count(0)
        page.keyboard.press("Escape")
        say(page, f"I need a second monitor and a keyboard {MARKUP}")
        expect(page.locator(".said").last).to_contain_text(MARKUP)
        confirm(page)
        page.get_by_role("link", name=re.compile("Marcus.*waiting")).click()
        expect(page.get_by_role("log")).to_contain_text(MARKUP)
        expect(page.locator("#inbox")).to_contain_text(MARKUP)
        expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_password_reset_with_the_code_from_the_phone(demo, open_page):
    with open_page(demo) as page:
        page.locator(".starters").get_by_text("I forgot my password.").click()
        confirm(page)
        expect(page.locator("[aria-current=step]")).to_have_text("Verify by one-time code")
        page.get_by_role("tab", name="Phone").click()
        code = re.search(r"\d{6}", page.locator(".sms").inner_text())[0]
        say(page, code)
        page.get_by_role("button", name="Reset my password").click()
        expect(page.locator("#inbox")).to_contain_text("MOCK/reset")
        expect(page.locator(".workflow .pill")).to_have_text("Finished")
        expect(page.get_by_role("log")).not_to_contain_text(code)


def test_the_manager_approves_from_the_inbox_and_every_copy_shows_it(demo, open_page):
    with open_page(demo) as page:
        say(page, "I need a second monitor")
        confirm(page)
        page.get_by_role("link", name=re.compile("Marcus.*1 waiting")).click()
        expect(page.get_by_role("button", name="REJECT")).to_be_visible()
        page.get_by_role("tab", name="Inbox").click()
        with page.expect_popup() as opened:
            page.locator("#inbox a").click()
        opened.value.get_by_label("Reason").fill("Fine by me")
        opened.value.get_by_role("button", name="APPROVE").click()
        expect(page.locator(".outcome")).to_have_text("Approved by Marcus Lindqvist")
        expect(page.get_by_role("button", name="REJECT")).to_have_count(0)
        page.get_by_role("link", name="Erin Okafor").click()
        expect(page.get_by_role("log")).to_contain_text("Fine by me")


def test_an_agents_reply_and_resolution_reach_the_employee(demo, open_page):
    with open_page(demo) as page:
        say(page, "Create a ticket for my VPN issue.")
        confirm(page)
        page.get_by_role("tab", name="Tickets").click()
        page.get_by_placeholder("Reply as the agent").fill("Which network are you on?")
        page.keyboard.press("Enter")
        expect(page.get_by_role("log")).to_contain_text("Which network are you on?")
        expect(page.locator("#tickets .comment")).to_have_count(1)
        page.get_by_placeholder("Reply as the agent").fill("The gateway is back.")
        page.get_by_role("button", name="Resolve", exact=True).click()
        expect(page.get_by_role("log")).to_contain_text("The gateway is back.")
        expect(page.get_by_role("log")).to_contain_text(re.compile("resolved", re.I))


def test_only_hr_is_the_agent_of_a_confidential_ticket(open_desk):
    desk = open_desk()
    desk.person().asks_for("I want to report harassment by my manager.")
    sandbox = Sandbox(desk.stack)
    seen = {user: len(sandbox.seen_by(user)["tickets"]) for user in ("hr", "helpdesk", "manager")}
    assert seen == {"hr": 1, "helpdesk": 0, "manager": 0}


@pytest.mark.long
def test_an_access_ticket_is_approved_and_then_delivered(demo, open_page):
    with open_page(demo) as page:
        say(page, "I need GitHub access")
        expect(page.get_by_role("log")).to_contain_text("What do you need GitHub for?")
        say(page, "I will use it to review pull requests and write tests for the billing service")
        expect(page.get_by_role("log")).to_contain_text("Shall I request GitHub")
        confirm(page)
        page.get_by_role("tab", name="Tickets").click()
        page.locator("#tickets").get_by_role("button", name="Approve").click()
        expect(page.get_by_role("log")).to_contain_text("was approved")
        page.locator("#tickets").get_by_role("button", name="Resolve").click()
        expect(page.get_by_role("log")).to_contain_text("has been provisioned")
        say(page, "I need GitHub access")
        expect(page.get_by_role("log")).to_contain_text("already have")


@pytest.mark.long
def test_on_a_phone_a_walkthrough_shows_its_pictures_and_nothing_overflows(demo, open_page):
    phone = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}
    with open_page(demo, color_scheme="dark", **phone) as page:
        page.get_by_role("button", name="Sandbox").tap()
        page.get_by_role("link", name="Marcus").tap()
        expect(page.get_by_text("How can I help, Marcus?")).to_be_visible()
        say(page, "How do I set up the VPN?")
        page.get_by_role("button", name="Walk me through it").tap()
        for step in (1, 2):
            page.locator(".post", has_text=f"Step {step} of").get_by_text("Done, next").tap()
        page.locator("#log img").evaluate("image => image.decode()")
        expect(page.get_by_role("button", name="Done, next")).to_be_in_viewport()
        assert page.locator("#scroller").evaluate("box => box.scrollWidth") <= 320
        page.get_by_role("button", name="Activity").tap()
        expect(page.get_by_text("Searched the documents").first).to_be_visible()


@pytest.mark.long
def test_a_message_whose_answer_was_lost_is_kept_and_counts_once_when_sent_again(demo, open_page):
    def lose_answer(route):
        route.fetch()
        route.abort()

    with open_page(demo) as page:
        page.route("**/api/messages", lose_answer, times=1)
        say(page, "Hello")
        expect(page.get_by_role("alert")).to_contain_text("didn't get through")
        expect(page.get_by_role("textbox", name="Message")).to_have_value("Hello")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("")
        say(page, "Thanks")
        expect(page.get_by_role("log")).to_contain_text("You're welcome")
        expect(page.locator(".said")).to_have_count(2)


@pytest.mark.long
def test_an_idle_page_polls_once_a_minute_and_a_hidden_one_not_at_all(demo, open_page):
    count_polls = """() => {
        window.polls = 0;
        const found = { entries: [], after: 0, more: false, now: 0 };
        window.fetch = async (url) => {
            if (!url.startsWith("api/poll")) throw new Error();
            window.polls += 1;
            return { ok: true, json: async () => found };
        };
        dispatchEvent(new Event("focus"));
    }"""
    with open_page(demo) as page:
        page.clock.install()
        page.reload()
        expect(page.get_by_text("How can I help")).to_be_visible()

        def polls_in(minutes):
            before = page.evaluate("polls")
            page.clock.run_for(minutes * 60_000)
            return page.evaluate("polls") - before

        page.evaluate(count_polls)
        page.wait_for_function("() => polls > 0")
        assert 10 < polls_in(5) < 30
        assert 9 <= polls_in(10) <= 11
        page.evaluate("Object.defineProperty(document, 'hidden', { value: true }) && 0")
        assert polls_in(60) <= 1


@pytest.mark.long
def test_activity_that_arrives_late_takes_its_place_in_time(demo, open_page):
    with open_page(demo) as page:
        page.evaluate(
            """async () => {
                const main = document.querySelector("script[src*='chat.js']").src;
                const activity = await import(new URL("activity.js", main));
                for (const at of [20, 3, 100]) activity.add([{ id: at, at, text: `line ${at}` }]);
            }"""
        )
        expect(page.locator("#timeline > li")).to_have_text(["line 3", "line 20", "line 100"])


@pytest.mark.long
def test_a_declined_access_ticket_is_not_called_withdrawn(demo, open_page):
    with open_page(demo) as page:
        say(page, "I need GitHub to review pull requests for the billing service")
        confirm(page)
        page.get_by_role("tab", name="Tickets").click()
        page.locator("#tickets").get_by_role("button", name="Decline").click()
        expect(page.get_by_role("log")).to_contain_text("was declined")


def test_files_are_chosen_refused_removed_and_sent(demo, open_page):
    def file(name, size):
        return {"name": name, "mimeType": "image/png", "buffer": b"x" * size}

    with open_page(demo) as page:
        files = [file(f"{MARKUP[:20]}.png", 300_000), file("b.png", 9), file("big.png", 4_000_001)]
        page.locator("#picker").set_input_files(files)
        expect(page.get_by_role("alert")).to_contain_text("big.png: that's over the limit of 4 MB")
        page.get_by_role("button", name="Remove b.png").click()
        say(page, "The label program stops with a red box")
        expect(page.locator(".said .file")).to_have_text([f"{MARKUP[:20]}.png"])
        expect(page.locator("#files .file")).to_have_count(0)
        page.get_by_role("button", name="Just file it").click()
        expect(page.locator(".post").last).to_contain_text("I've opened")
        assert "couldn't" not in page.locator("#log").inner_text()


@pytest.mark.long
def test_drafts_outlast_a_reload_and_a_comment_that_arrives(demo, open_page):
    with open_page(demo) as page:
        say(page, "Create a ticket for my VPN issue.")
        confirm(page)
        page.get_by_role("tab", name="Tickets").click()
        message = page.get_by_role("textbox", name="Message")
        reply = page.get_by_placeholder("Reply as the agent")
        reply.fill("Half a rep")
        message.fill("Half a question")
        page.reload()
        page.get_by_role("tab", name="Tickets").click()
        expect(message).to_have_value("Half a question")
        expect(reply).to_have_value("Half a rep")
        page.evaluate(
            """import(document.querySelector('[src$="chat.js"]').src.replace("chat", "server"))
            .then(({ask}) => ask("sandbox", {key: "MOCK-JIRA-001", action: "reply", text: "Hi"}))"""
        )
        reply.focus()
        expect(page.locator("#tickets .comment")).to_have_count(1)
        page.keyboard.type("ly")
        expect(reply).to_have_value("Half a reply")
        message.press("Enter")
        expect(page.get_by_role("log")).to_contain_text("Half a question")
        page.reload()
        expect(message).to_have_value("")


@pytest.mark.long
def test_back_closes_a_source_and_stays_in_the_chat(demo, open_page):
    with open_page(demo, viewport={"width": 390, "height": 800}, is_mobile=True) as page:
        say(page, "What is the VPN policy?")
        source = page.get_by_role("log").get_by_role("button", name=re.compile("VPN")).first
        source.click()
        page.locator("#reader-close").click()
        page.wait_for_function("() => history.state === null")
        source.click()
        expect(page.get_by_role("dialog")).to_be_visible()
        page.go_back()
        expect(page.get_by_role("dialog")).to_be_hidden()
        expect(page.get_by_role("log")).to_contain_text("VPN policy")


def test_a_services_form_is_filled_in_and_sent_with_enter(demo, open_page):
    with open_page(f"{demo}as/manager/") as page:
        say(page, "Please onboard a new employee.")
        page.get_by_label("What is their full name?").fill(MARKUP)
        page.get_by_label("When do they start?").fill(str(in_days(20)))
        page.get_by_label("What is their job title?").fill("Analyst")
        page.get_by_label("Which computer").fill("A Mac")
        page.get_by_label("Who is their manager?").fill("Marcus")
        page.keyboard.press("Enter")
        expect(page.get_by_text(f"Full name: {MARKUP}")).to_be_visible()
        expect(page.locator(".inputs")).to_have_count(0)
