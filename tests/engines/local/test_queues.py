"""Choosing a team from descriptions, and learning it from past tickets."""

import csv
import json
from itertools import product

import numpy as np
import pytest

from deskhand.cli.main import main
from deskhand.config.load import assemble, sandbox_settings
from deskhand.deploy import content
from deskhand.deploy.starter import start
from deskhand.domain.errors import InputError
from deskhand.engines.local.queue_fitting import fit
from deskhand.engines.local.queue_model import SLOTS, QueueModel, opening_of, terms_of
from deskhand.engines.local.queue_topics import MIN_TOPIC_TICKETS, topics_of
from deskhand.features.tickets import queues
from deskhand.operations import queue_learning
from deskhand.operations.report.exports import read_export
from deskhand.operations.setup import load
from deskhand.runtime import aws, wiring
from deskhand.runtime.environment import CONFIG_KEY, variable
from deskhand.runtime.wiring import Wiring
from deskhand.sandbox.stack import LocalStack
from tests.doubles.servicenow import ServiceNow
from tests.doubles.vendors import connect

TROUBLES = (
    "{} shows an error",
    "{} will not open",
    "{} freezes",
    "Cannot save in {}",
    "{} is blank",
)
# Only the history says that these made-up systems are whose.
SYSTEMS = {
    "Network": ("Zorbix", "the Zorbix console"),
    "Business Apps": ("Quillon", "Quillon ledger"),
    "General": ("Outlook", "Word"),
}
HISTORY = [
    (trouble.format(system), "", team)
    for team, systems in SYSTEMS.items()
    for system, trouble in product(systems, TROUBLES)
]
SENSITIVE = [
    ("Quillon hangs", "My manager keeps harassing me and I feel unsafe.", "Business Apps"),
    ("I clicked a phishing link and typed my password", "", "General"),
    ("Form for Wendeline", "", "HR Cases"),
    ("Review the scan", "", "InfoSec"),
]


def export(folder, rows, header=("Summary", "Description", "Assignment group")):
    with (file := folder / "history.csv").open("w", newline="") as text:
        csv.writer(text).writerows([header, *rows])
    return file


def meaningless(texts):
    return (np.zeros((len(texts), 4), np.float32),) * 2


def quietly(*progress):
    pass


@pytest.fixture(scope="module")
def sandbox():
    return Wiring(assemble(sandbox_settings()))


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    start(folder := tmp_path_factory.mktemp("company"))
    rare = ("Zorbix hangs", "Signed, Xanthippe", "Network")
    file = export(folder, [*HISTORY, rare, *SENSITIVE])
    assert main(["-C", str(folder), "queues", "learn", str(file)]) == 0
    return folder


@pytest.mark.parametrize(
    ("text", "queue"),
    [
        ("No wifi on the second floor since lunch", "network"),
        ("SAP throws a dump when I post a goods receipt", "business_apps"),
        ("The air conditioning in room 4 is dripping", "facilities"),
        ("Could you put my new daughter on my medical cover?", "people"),
        ("I switched banks, so my wages need to go to another account", "people"),
        ("The payroll website gives a 502", ""),
        ("My trackpad has stopped clicking", ""),
        ("It's not working", ""),
    ],
)
def test_a_description_sets_a_queue_only_where_it_clearly_fits(sandbox, text, queue):
    assert sandbox.queue_chooser.choose(text) == queue


def test_hr_work_has_a_queue_even_where_none_is_declared():
    wired = Wiring(assemble(sandbox_settings() | {"queues": {"hr": {"description": "Letters"}}}))
    queue = wired.queue_chooser.choose("I need a letter that proves I work here")
    assert queue != "hr" and wired.config.is_for_hr(queue)
    assert "No description chooses hr" in next(queues.checks(wired.config)).detail


def test_doctor_names_queues_that_are_only_half_set_up():
    settings = sandbox_settings()
    mapped = {name: {"assignment_group": name} for name in ("general", "network", "netwrok")}
    section = {"instance": "https://abc.example", "username": "desk", "queues": mapped}
    settings["connectors"] |= {"tickets": "servicenow", "servicenow": section}
    assert [check.detail for check in queues.checks(assemble(settings))] == [
        "Tickets for business_apps are filed in general.",
        "Tickets for facilities are filed in general.",
        "Requests for the People team get no ticket. A contact is told.",
        "No ticket is ever sent to connectors.servicenow.queues.netwrok.",
    ]


def test_what_was_learned_outranks_a_model_but_not_hr_or_a_newer_team(learned):
    choose = Wiring(load(learned)).queue_chooser.choose
    assert choose("Zorbix is frozen") == choose("Zorbix is frozen", "business_apps") == "network"
    assert choose("Zorbix is frozen", "facilities") == "facilities"
    assert choose("Please update my home address, I moved last week") == "people"
    assert choose("Who won the match?") == ""


def test_a_published_stack_reads_what_was_learned_from_its_bucket(learned):
    config = load(learned)
    key, files = config.learned_queues.key, content.documents(config).files
    with LocalStack(config):
        s3, bucket = aws.client("s3"), variable("DESKHAND_BUCKET")
        published = content.config_json(config, bucket)
        assert str(learned) not in published
        s3.put_object(Bucket=bucket, Key=CONFIG_KEY, Body=published)
        wiring.forget()
        assert [check.result for check in wiring.current().queue_chooser.checks()] == ["failed"]
        assert queues.queue_for("Quillon is frozen", "network") == "network"
        s3.put_object(Bucket=bucket, Key=key, Body=files[key].read_bytes())
        assert queues.queue_for("Quillon is frozen", "network") == "business_apps"


def test_no_text_and_no_rare_word_is_kept(learned):
    with np.load(learned / "queues.npz") as saved:
        assert {name for name in saved if saved[name].dtype.kind == "U"} == {"teams", "measured"}
    model = QueueModel.from_bytes((learned / "queues.npz").read_bytes())
    assert set(model.teams) == {"network", "business_apps", "general", ""}
    traces = {
        w: model.weights.for_terms[terms_of(w)[0] % SLOTS].any() for w in ("xanthippe", "zorbix")
    }
    assert traces == {"xanthippe": False, "zorbix": True}


def test_a_topic_is_never_a_few_tickets_however_often_they_were_sent():
    distinct = np.eye(MIN_TOPIC_TICKETS, dtype=np.float32)
    copies = distinct[1:].repeat(20, axis=0)
    assert not len(topics_of(copies, np.zeros(len(copies), int)))
    [topic] = topics_of(np.vstack([copies, distinct]), np.zeros(len(copies) + len(distinct), int))
    assert distinct @ topic == pytest.approx(MIN_TOPIC_TICKETS**-0.5)


def test_a_team_that_takes_opposite_things_is_learned_and_saved():
    random = np.random.default_rng(1)
    kinds = np.float32([[1, 0], [-1, 0], [0, 1], [0, -1]])
    vectors = kinds.repeat(50, axis=0) + random.normal(0, 0.1, (200, 2)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    model, _ = fit(["help"] * 200, (vectors, vectors), ["one"] * 100 + ["two"] * 100, 0.9, quietly)
    saved = QueueModel.from_bytes(model.to_bytes())
    assert [saved.team_for("help", kind) for kind in kinds] == ["one", "one", "two", "two"]


def test_the_layout_tells_a_form_from_the_same_words_in_a_sentence():
    forms = [f"part: {n} / site: {n + 7}" for n in range(10, 40)]
    texts = forms + [" ".join(form.replace(":", "").split(" / ")) for form in forms]
    teams = ["stores"] * 30 + ["desk"] * 30
    model, _ = fit(texts, meaningless(texts), teams, 0.9, quietly)
    new = ("part: 81 / site: 95", "part 81 site 95")
    assert [model.team_for(text, np.zeros(4, np.float32)) for text in new] == ["stores", "desk"]


def test_a_subject_is_not_a_second_ticket():
    texts = [f"Zorbix hangs\nsince day {n}" for n in range(MIN_TOPIC_TICKETS)] * 2
    texts += ["Xanthippe\ncannot print"] + ["Quillon\ncannot print"] * 9
    distinct = np.eye(2 * len(set(texts)), dtype=np.float32)
    places = np.unique(texts, return_inverse=True)[1]
    vectors = distinct[2 * places], distinct[2 * places + 1]
    model, _ = fit(texts, vectors, ["one"] * 10 + ["two"] * 10, 0.9, quietly)
    assert not model.weights.for_terms[terms_of("xanthippe")[0] % SLOTS].any()
    [topic] = model.weights.topics
    assert not (vectors[1] @ topic).any()


@pytest.mark.parametrize("joint", ["\n", " ", ". "])
def test_a_subject_that_the_description_repeats_is_read_once(joint):
    description = "Zorbix hangs when I save"
    twice = f"Zorbix hangs{joint}{description}"
    assert opening_of(twice) == description
    assert all(map(np.array_equal, terms_of(twice), terms_of(description)))


def test_doctor_gives_the_figures_without_the_easy_tickets_too(learned):
    [check] = Wiring(load(learned)).queue_chooser.checks()
    assert "Without alerts and repeats: " in check.detail
    assert "Without those and network: " in check.detail


def test_confidential_and_security_tickets_are_never_learned(sandbox, tmp_path):
    past = queue_learning.exported(
        read_export(export(tmp_path, HISTORY + SENSITIVE)), sandbox.config
    )
    learning = queue_learning.learn(sandbox, past, quietly)
    assert learning.left_out == {"as confidential or about security": len(SENSITIVE)}
    assert len(learning.trials) == len(HISTORY)


def test_teams_that_cannot_be_told_apart_are_never_given():
    random = np.random.default_rng(1)
    texts = [" ".join(random.choice(list("abcdefghij"), 4)) for _ in range(200)]
    teams = list(random.choice(["one", "two", "three"], 200))
    model, given = fit(texts, meaningless(texts), teams, 0.9, quietly)
    assert not any(given)
    assert not any(model.team_for(text, np.zeros(4, np.float32)) for text in texts)


def test_eval_writes_the_exports_own_names_and_nothing_where_unsure(tmp_path, capsys):
    rows = [("Quillon is frozen", "Business Apps"), ("Zorbix, Quillon or Outlook", "General")]
    file, out = tmp_path / "rows.jsonl", tmp_path / "out.jsonl"
    file.write_text("".join(json.dumps({"text": t, "queue": q}) + "\n" for t, q in rows))
    header = ("Project name", "Summary", "Description", "Component/s")
    history = export(tmp_path, [("IT", *row) for row in HISTORY], header)
    arguments = ["eval", "queues", str(file), "--history", str(history), "--out", str(out)]
    assert main(["-C", str(tmp_path), *arguments, "--min", "precision=1"]) == 0
    assert [json.loads(line) for line in out.read_text().splitlines()] == [
        {"text": "Quillon is frozen", "queue": "Business Apps"},
        {"text": "Zorbix, Quillon or Outlook", "queue": ""},
    ]
    assert "0.500" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rows", "more", "cause"),
    [
        (HISTORY[:10], [], "more than one team"),
        (HISTORY[5:15], [], "too little to learn from"),
        (HISTORY, ["--column", "Squad"], "no column called Squad"),
        (HISTORY, ["--precision", "90"], "--precision"),
    ],
)
def test_a_history_that_will_not_do_is_refused_with_the_cause(tmp_path, capsys, rows, more, cause):
    assert main(["-C", str(tmp_path), "queues", "learn", str(export(tmp_path, rows)), *more]) == 2
    assert cause in capsys.readouterr().err


def test_a_damaged_file_is_named():
    with pytest.raises(InputError, match="damaged"):
        QueueModel.from_bytes(b"version https://git-lfs")


def test_the_ticket_systems_own_history_is_learned_from(monkeypatch, sandbox):
    with ServiceNow() as instance:
        instance.page_size = 100
        for summary, _, team in HISTORY:
            if team != "Business Apps":
                instance.resolve(instance.file("a@abc.example", summary, queue=team.lower()))
        system = connect(monkeypatch, instance).tickets
        past = queue_learning.history_of(system, 90, quietly)
    assert set(queue_learning.learn(sandbox, past, quietly).model.teams) == {
        "network",
        "general",
        "",
    }
