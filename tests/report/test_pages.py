from datetime import date

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deskhand.operations.report import render
from deskhand.operations.report.charts import ticks, timeline
from deskhand.operations.report.document import (
    Entry,
    Example,
    Figure,
    Grid,
    Ranking,
    ReportDocument,
    Share,
    percent,
)
from deskhand.operations.report.period import ReportPeriod

DAY = date(2026, 3, 2)
MARKUP = st.lists(
    st.sampled_from([*"<>&\"'`*_[]()|\\#!~-1. a", "<b>", "&amp;", "{{7*7}}", "http://a.example"])
).map(lambda pieces: f"x{''.join(pieces)}x")


def saying(text, url=""):
    case = Example(DAY, text, text, url, text)
    ranking = Ranking("FIX", "open", "Guides", "About", "case", [Entry(text, 2, text, [case])], "")
    return ReportDocument(
        kind="Report",
        subject=text,
        period="March",
        label="",
        headline="Headline",
        cautions=[text],
        figures=[Figure("1", "Requests", "none")],
        shares_heading="Outcomes",
        shares=[Share("open", "Open", "Waiting", 2)],
        timeline=timeline(ReportPeriod(DAY, date(2026, 3, 9)), [(DAY, "open")]),
        rankings=[ranking],
        grids=[Grid("Tools", ("Tool", "Times"), [(text, "1")])],
        method=["Method"],
        first_steps=[(ranking, text)],
    )


def pages(document):
    as_viewed = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    forms = (
        render.html(document),
        render.mail(document, "")[1],
        as_viewed.render(render.markdown(document)),
    )
    return [BeautifulSoup(form, "lxml") for form in forms]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(MARKUP)
@example("<script>alert(1)</script> ![a](https://a.example/b.png) </title></style>")
@example("12. # a")
@example("- a")
def test_what_people_wrote_stays_text(text):
    for page, plain in zip(pages(saying(text)), pages(saying("plain")), strict=True):
        assert [tag.name for tag in page.find_all()] == [tag.name for tag in plain.find_all()]
        assert page.get_text() == plain.get_text().replace("plain", text)


def test_line_breaks_and_unseen_characters_are_dropped():
    for page in pages(saying("a\n\n# b\x1b\u202e\ud800c")):
        assert "a  # b   c" in page.get_text()


@pytest.mark.parametrize(
    ("url", "linked"),
    [
        ("https://a.example/browse/IT-1", True),
        ("javascript:alert(1)", False),
        ('https://a" b', False),
    ],
)
def test_only_a_web_address_becomes_a_link(url, linked):
    assert bool(pages(saying("IT-1", url))[0].select(".cases a")) == linked


@pytest.mark.parametrize(
    ("last", "unit", "columns"),
    [
        (date(2026, 3, 31), "day", 30),
        (date(2026, 5, 31), "week", 13),
        (date(2028, 3, 1), "month", 25),
    ],
)
def test_the_chart_suits_the_period(last, unit, columns):
    chart = timeline(ReportPeriod(DAY, last), [(DAY, "open")] * 230 + [(last, "open")])
    assert (chart.unit, len(chart.columns)) == (unit, columns)
    assert chart.columns[-1].counts == {"open": 1}
    assert list(ticks(chart)) == [0, 50, 100, 150, 200, 250]


def test_a_share_is_never_rounded_to_none_or_all():
    assert [percent(part, 1000) for part in (0, 1, 999, 1000)] == ["0%", "<1%", ">99%", "100%"]


def test_in_a_browser_it_needs_no_script_and_no_network(chromium, tmp_path):
    (file := tmp_path / "page.html").write_text(render.html(saying("word" * 70)))
    page = chromium.new_page(java_script_enabled=False, viewport={"width": 390, "height": 800})
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(file.as_uri())
    assert not page.locator(".cases").is_visible()
    page.locator("summary").click()
    assert page.locator(".cases").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(paper) != light
    assert fetched == [file.as_uri()]
