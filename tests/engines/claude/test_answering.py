import pytest

from deskhand.domain.knowledge import Draft, Inquiry, Passage, Statement
from tests.doubles.anthropic import KINDS, cites, says


def passage(name, text):
    return Passage(id=name, version="1", path=f"{name}.md", title=name, text=text)


ASKED = Inquiry(question="How long?")
PASSAGES = [
    passage("blank", " \n"),
    passage("leave", "Staff get 25 days."),
    passage("vpn", "Certificates last 90 days."),
]


@pytest.mark.parametrize("kind", KINDS)
def test_every_provider_cites_passages_by_id(api, claude, kind):
    api.will("answer", cites(("They last **90 days**.", "90"), (" You get 25 days.", "25", "90")))

    assert claude(kind).answer(ASKED, PASSAGES).statements == (
        Statement(text="They last 90 days.", passages=("vpn",)),
        Statement(text=" You get 25 days.", passages=("leave", "vpn")),
    )


@pytest.mark.parametrize(
    ("scores", "read"), [((9, 0, -1, -2, -3), 3), ((9, 8, 5, 2, 0), 4), ((-5, -5, -6, -7, -9), 5)]
)
def test_passages_far_behind_the_first_are_not_sent(api, claude, scores, read):
    api.will("answer", cites())
    found = [passage(f"p{n}", f"Rule {n}.") for n in range(5)]

    scored = [p.model_copy(update={"score": s}) for p, s in zip(found, scores, strict=True)]
    claude("anthropic").answer(ASKED, scored)

    assert api.asked[0].passages == [each.text for each in found[:read]]


def test_json_statements_get_their_spacing(api, claude):
    api.will("answer", cites(("Do this:", 0), ("1. Open it.", 0), ("Wait.", 0), ("2. Go.", 0)))

    draft = claude(api.provider(citations=False)).answer(ASKED, PASSAGES)

    assert "".join(s.text for s in draft.statements) == "Do this:\n1. Open it. Wait.\n2. Go."
    assert "format" in api.asked[0].body["output_config"]


@pytest.mark.parametrize("kind", ["anthropic", "compatible"])
@pytest.mark.parametrize("reply", [cites(), cites("Probably 30."), cites(("30.", 7, -1))])
def test_without_a_real_citation_there_is_no_draft(api, claude, kind, reply):
    api.will("answer", reply)

    assert claude(kind).answer(ASKED, PASSAGES) == Draft()


def test_nothing_to_read_costs_no_call(api, claude):
    assert claude().answer(ASKED, PASSAGES[:1]) == Draft()
    assert api.requests == []


def test_without_citations_it_can_still_search_again_and_name_a_gap(api, claude):
    cited = '[{"text": "25 days.", "passages": [1]}]'
    api.will("answer", says('{"statements": [], "search": "annual leave"}'))
    api.will("answer", says(f'{{"statements": {cited}, "not_covered": ["interns"]}}'))
    model = claude(api.provider(citations=False))

    assert model.answer(ASKED, PASSAGES) == Draft(search="annual leave")
    assert model.answer(ASKED, PASSAGES).missing == ("interns",)


def test_it_reads_around_a_passage(api, claude):
    api.will("answer", cites())
    around = {"before": "Far.\n" * 500 + "Not for interns:\n", "after": "\nAsk HR."}

    claude().answer(ASKED, [PASSAGES[1].model_copy(update=around)])

    (read,) = api.asked[0].passages
    assert read.endswith("Not for interns:\nStaff get 25 days.\nAsk HR.")
    assert len(read) < 1100
