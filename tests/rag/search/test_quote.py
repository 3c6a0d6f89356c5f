"""Answers with no key: the three cases, faithful excerpts, and fixes."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deskhand.config.search import SearchSettings
from deskhand.config.sources import FolderSettings
from deskhand.config.texts import Texts, shipped_texts
from deskhand.domain.calls import AnswerQuestion
from deskhand.domain.decisions import Profile
from deskhand.domain.knowledge import Passage, Statement
from deskhand.engines.local.engine import LocalEngine
from deskhand.rag.answer.answering import Rag
from deskhand.rag.answer.quotation import set_out
from deskhand.rag.answer.quote import quote
from deskhand.rag.index.encoder import shared_encoder
from deskhand.rag.index.library import open_library
from deskhand.rag.index.reranker import relevance
from deskhand.rag.ingest.sources.folder import FolderSource
from deskhand.rag.ingest.sync import sync
from deskhand.router.answers import wording
from deskhand.runtime.paths import SAMPLE_KB
from tests.rag.search.pages import ENGINEER

TEXTS = Texts(shipped_texts(), {"company": "ABC"})
FILLER = "The office plants are watered by the facilities team. "
HOLIDAYS = ["New Year", "Family", "Spring", "Victoria", "Founders", "Civic", "Labour", "Harvest"]
HOLIDAYS += ["Christmas", "Boxing"]
HANDBOOK = {
    "canada": "# Time off (Canadian employees)\n\n## Holidays\n\n"
    "The office is closed on these holidays:\n\n| Holiday | Date |\n|---|---|\n"
    + "".join(f"| {name} Day | The Monday of week {n} |\n" for n, name in enumerate(HOLIDAYS, 1))
    + f"\n{FILLER * 20}\n\n## Calling in sick\n\n{FILLER * 14}\n\n"
    "Time off must be arranged in advance. An exception to this rule is when you are sick: "
    f"then tell your team as soon as you can.\n\n{FILLER * 14}\n\n"
    "## Bereavement leave\n\nYou get 14 days of paid leave when a parent or child dies.",
    "us": "# Personal Time Off (US employees)\n\nRead [the policy](https://wiki.example/us).",
    "stipend": "# Technology stipend (US employees)\n\nUS employees get $749 a year for equipment.",
    "on-call": f"# On-call stipends\n\n## Payment\n\n{FILLER * 16}\n\n"
    "- The stipend is $2000 a quarter.\n- This amount is prorated for days on call.\n\n"
    f"{FILLER * 16}",
    "banned": f"# Hardware and software\n\n{FILLER * 10}\n\n"
    "To use or install these is prohibited:\n\n"
    + "".join(
        f"- Cameras and routers of the make Zeta{n}, in any of its models\n" for n in range(30)
    )
    + "- Social media apps such as TikTok\n",
}


def asking(folder, name):
    sync(SearchSettings(), name, [FolderSource(FolderSettings(path=folder))])
    engine = LocalEngine(TEXTS, None, quote)
    rag = Rag(open_library(SearchSettings(), name), engine, TEXTS, list, None, None, None)

    def ask(question, purpose="answer", without=(), **known):
        asked = AnswerQuestion(
            question=question,
            principals=ENGINEER,
            profile=Profile(now=datetime.now(UTC), **known),
            purpose=purpose,
            only_if_sure=purpose != "answer",
            without=without,
        )
        return rag.handle(asked).answer

    return ask


@pytest.fixture(scope="module")
def own_cache(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    (folder / "models").symlink_to(models)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DESKHAND_CACHE", str(folder))
        yield


@pytest.fixture(scope="module")
def sample(own_cache):
    return asking(SAMPLE_KB, "sample")


@pytest.fixture(scope="module")
def handbook(own_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("handbook")
    for name, markdown in HANDBOOK.items():
        (folder / f"{name}.md").write_text(markdown)
    return asking(folder, "handbook")


@pytest.mark.parametrize(
    ("question", "holds"),
    [
        ("What is the VPN policy?", "must use the VPN"),
        ("How can I request Docker access?", "manager's approval"),
        ("What is the password policy?", "14 characters"),
        ("how many vacation days do i get in germany", "30"),
    ],
)
def test_what_the_documents_cover_is_worded_as_an_answer(sample, question, holds):
    answer = sample(question)

    assert answer.sure
    assert holds in answer.text


@pytest.mark.parametrize(
    ("question", "lacks"),
    [
        ("How many days of marriage leave do I get?", "marriage"),
        ("How much is the on-call allowance?", "on-call"),
        ("VPN on Linux?", "Linux"),
    ],
)
def test_a_near_miss_says_what_the_section_lacks(sample, question, lacks):
    answer = sample(question)

    assert not answer.sure
    assert f"doesn't mention “{lacks}”" in wording(answer, TEXTS)
    assert "Company Portal" not in answer.text


def test_a_near_miss_is_not_padded_with_sections_that_lack_the_same(sample):
    answer = sample("How many days of marriage leave do I get?")

    assert answer.sources[0].section == "Bereavement leave"
    assert "Carrying over" not in answer.text


@pytest.mark.parametrize(
    "question",
    ["hw many sick days do i get", "whats the max for meals on a trip", "bereavment leave days?"],
)
def test_a_typing_error_or_a_word_for_an_amount_is_not_said_to_be_missing(sample, question):
    answer = sample(question)

    assert answer.sources
    assert not {"hw", "max", "bereavment"} & set(answer.missing)


@pytest.mark.parametrize(
    ("question", "section"),
    [
        ("when does salary normally land?", "When is payday, and where is my payslip?"),
        ("Which courses must new starters finish? I'm a recruiter", "Required training"),
        ("Switched to Monzo. Where do I update my bank details?", "How do I change my address"),
        ("when do carried over days expire? saving them for skiing", "Carrying over unused leave"),
    ],
)
def test_a_story_or_a_turn_of_phrase_is_not_said_to_be_missing(sample, question, section):
    answer = sample(question)

    assert answer.sources[0].section.startswith(section)
    assert not answer.missing


def test_a_greeting_casts_no_doubt_on_an_answer(sample):
    assert sample("hiya when do performance reviews come round").sure


@pytest.mark.parametrize(
    "question",
    [
        "I have a chromebook. how do i set up the vpn?",
        "I was called up for army reserve training. Is the time off paid?",
        "how many days of paid leave do i get? its for ivf",
        "how long is the notice period? for cancelling my parking space",
    ],
)
def test_a_story_that_changes_the_subject_keeps_the_doubt(sample, question):
    assert not sample(question).sure


def test_a_further_section_must_be_nearly_as_good(sample):
    answer = sample("i do a bit of weekend tutoring, do i have to declare a second job?")

    assert [source.section for source in answer.sources] == ["Gifts and conflicts of interest"]


@pytest.mark.parametrize(
    "question",
    [
        "What is the weather tomorrow?",
        "Who won the cup final?",
        "moving to the berlin office, is there a relocation allowance?",
        "does the company help with nursery fees? twins on the way",
    ],
)
def test_an_unrelated_question_finds_nothing(sample, question):
    assert not sample(question).sources


@pytest.mark.parametrize(
    ("question", "section"),
    [
        ("My grandma died, can I take time off?", "Bereavement leave"),
        ("will the company pay for my home broadband?", "Home office and internet"),
    ],
)
def test_everyday_words_find_the_section(sample, question, section):
    assert sample(question).sources[0].section == section


@pytest.mark.parametrize(
    ("question", "country", "row"),
    [
        ("How many sick days do I get?", "United Kingdom", "United Kingdom"),
        ("How many sick days do I get?", "IN", "India"),
        ("How many sick days are there in the US?", "GB", "United States"),
    ],
)
def test_a_table_gives_the_row_that_applies(sample, question, country, row):
    answer = sample(question, country=country)

    assert [each.cells[0] for each in answer.markup.rows] == [row]
    assert "Singapore" not in answer.text
    assert answer.text.count("more on the page") == 1
    assert f"{answer.markup.rows[0].text}\n> [… 4 more on the page]" in answer.text


def test_the_whole_table_is_given_where_no_row_is_theirs(sample):
    assert len(sample("How many sick days do I get?", country="Kenya").markup.rows) == 5


@pytest.mark.parametrize(("platform", "other"), [("macos", "Start menu"), ("windows", "Self Ser")])
def test_steps_are_for_their_platform(sample, platform, other):
    answer = sample("How do I set up the VPN?", platform=platform)

    assert answer.sources[0].section.casefold().endswith(platform)
    assert other not in answer.text


@pytest.mark.parametrize(
    "question", ["How much parental leave do I get in the US?", "How much PTO do US employees get?"]
)
def test_another_countrys_page_is_not_theirs(handbook, question):
    paths = [source.path for source in handbook(question).sources]

    assert paths[0] == "us.md"
    assert "canada.md" not in paths


def test_a_page_for_one_country_says_so_above_its_words(handbook):
    answer = handbook("What holidays do we get off?", country="GB")

    assert not answer.sure
    assert answer.text.startswith("Time off (Canadian employees) § Holidays:\n> ")


@pytest.mark.parametrize(
    ("question", "holds"),
    [
        ("What holidays do we get off?", ["closed on these", *HOLIDAYS, "[…]"]),
        ("Can I install TikTok?", ["is prohibited:", "TikTok", "more on the page]"]),
        ("What do I do if I'm sick?", ["arranged in advance. An exception", "[…]"]),
        ("Is on-call pay prorated?", ["$2000", "This amount is prorated"]),
        ("Do I get paid for being on call?", ["$2000"]),
    ],
)
def test_an_excerpt_means_what_its_page_means(handbook, question, holds):
    reply = wording(handbook(question), TEXTS)

    assert [each for each in holds if each not in reply] == [], reply
    assert len(reply) <= 1500


def test_the_row_for_that_very_error_is_offered_alone(sample):
    fix = sample("the vpn says gateway unreachable", "fix")

    assert "Try another network" in fix.text
    assert "Certificate" not in fix.text
    assert "public website" not in fix.text
    assert not sample("the vpn says gateway unreachable", "fix", (fix.sources[0].passage,)).sources


@pytest.mark.parametrize(
    "fault",
    ["the printer is jammed", "expenses portal shows a blank page", "my laptop screen flickers"],
)
def test_a_page_that_only_shares_a_word_is_no_fix(sample, fault):
    assert not sample(fault, "fix").sources


@pytest.mark.parametrize(
    ("report", "advice"),
    [
        ("my laptop was stolen from my car", "locks and wipes"),
        ("I keep getting sign-in prompts that I did not ask for", "Never approve"),
    ],
)
def test_a_security_report_gets_its_first_aid(sample, report, advice):
    assert advice in sample(report, "first_aid").text


def shown(words, text):
    page = Passage(id="a", version="1", path="a.md", title="Office", text=text)
    return set_out([Statement(text=words, passages=("a",))], [page], TEXTS)[0]


def test_a_quotation_is_verbatim_and_cannot_cut_off_a_negation():
    text = "Staff get leave. Contractors do not get paid leave. Ask HR."

    assert shown("get  paid leave", text) == "> […] Contractors do not get paid leave. […]"
    assert shown("Contractors get paid leave.", text) == ""


def test_an_item_keeps_what_introduces_it_and_counts_the_rest():
    text = "Never use:\n- Phones by:\n  - Acme\n  - Zeta\n- Drones\n- Kites"

    assert (
        shown("Acme", text) == "> Never use:\n> - Phones by:\n>   - Acme\n> [… 3 more on the page]"
    )


PIECES = ["25", " ", ". ", "\n", "- ", ":", "> ", "days", "Leave", "This ", "。", "```", "\0"]
PARTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join)


@settings(derandomize=True, deadline=None)
@given(st.lists(PARTS, min_size=3, max_size=3))
def test_any_part_of_a_passage_can_be_quoted(parts):
    lines = shown(parts[1], "".join(parts)).splitlines()

    assert all(line.startswith("> ") for line in lines)
    assert "".join(parts[1].split()) in "".join("".join(line[2:] for line in lines).split())


def test_the_prepared_reranker_agrees_with_its_published_scores():
    # The example on the model's card, which gives 8.61 and -4.32 at full precision.
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]

    assert relevance("How many people live in Berlin?", texts) == pytest.approx(
        [8.61, -4.32], abs=0.5
    )


def test_vectors_are_units_and_do_not_depend_on_their_neighbours():
    vectors = shared_encoder().embed(["", "vpn", "word " * 5000])

    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors[1] == shared_encoder().embed(["vpn"])[0]).all()
    assert shared_encoder().embed([]).shape == (0, 384)
