"""The figures in docs/method/other-figures.md."""

import json
from pathlib import Path

import pytest

from deskhand.cli.main import main
from deskhand.config.load import SANDBOX_CONFIG
from deskhand.runtime.paths import SHIPPED_SERVICES
from tests.services.conftest import MAILBOX

SERVICES = {"shared_mailbox", *(file.stem for file in SHIPPED_SERVICES.iterdir())}


@pytest.mark.parametrize(("name", "floor"), [("services", 0.9), ("services_unseen", 0.65)])
def test_eval_routing_names_a_service_and_only_where_one_is_wanted(folder, name, floor):
    company, file = folder(shared_mailbox=MAILBOX), Path(__file__).parents[1] / f"data/{name}.jsonl"
    (company / "deskhand.toml").write_text(f"{SANDBOX_CONFIG.read_text()}[apis.mail]\nsandbox=true")
    main(["-C", str(company), "eval", "routing", str(file), "--out", str(company / "out")])
    expected, found = (
        [json.loads(line)["route"] for line in each.read_text().splitlines()]
        for each in (file, company / "out")
    )
    pairs = list(zip(expected, found, strict=True))
    reached = [wanted == got for wanted, got in pairs if wanted in SERVICES]
    print(f"{sum(reached)} of {len(reached)}, and {len(pairs) - len(reached)} others")
    assert sum(reached) >= floor * len(reached)
    assert [got for wanted, got in pairs if wanted not in SERVICES and got in SERVICES] == []
