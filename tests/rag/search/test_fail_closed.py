"""Audience rules that match nothing, parts that were not read, and a damaged cache."""

import os
import shutil
import subprocess
import sys

import pytest

from deskhand.config.sources import FolderSettings
from deskhand.domain.errors import UnavailableError
from deskhand.rag.index import models
from deskhand.rag.ingest.refresh import summary
from deskhand.rag.ingest.sources import files
from deskhand.rag.ingest.sources.folder import FolderSource
from deskhand.rag.ingest.sync import sync
from tests.rag.search.pages import ENGINEER, HR


@pytest.fixture
def folder(tmp_path):
    for path in ("canteen.md", "lockers.md", "people/raises.md"):
        (tmp_path / "kb" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "kb" / path).write_text(f"All about {path}.")
    return tmp_path / "kb"


def synced(kb, folder, pattern="people", **options):
    source = FolderSource(FolderSettings(path=folder, audiences={pattern: ["hr"]}))
    return sync(kb.settings, kb.name, [source], **options)


def test_a_mistyped_rule_opens_nothing_until_it_is_corrected(kb, folder):
    for _ in range(2):
        assert "`peple` matches nothing" in summary(synced(kb, folder, "peple"))
        assert kb.search("raises") == []

    assert synced(kb, folder).doubts == ()
    assert kb.library.page("canteen.md", ENGINEER)
    assert kb.library.page("people/raises.md", HR)
    assert not kb.library.page("people/raises.md", ENGINEER)


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_renamed_folder_stays_closed_while_edits_and_removals_go_on(kb, folder, rebuild):
    synced(kb, folder)
    (folder / "people").rename(folder / "People team")
    (folder / "lockers.md").unlink()
    (folder / "canteen.md").write_text("Lunch is at noon.")
    (folder / "own.md").write_text("---\naudience: hr\n---\nIt names its readers.")

    report = synced(kb, folder, rebuild=rebuild)

    assert [each.path for each in report.skipped] == ["People team/raises.md"]
    assert {passage.text for passage in kb.search("raises lockers")} == {"Lunch is at noon."}
    assert kb.library.page("own.md", HR)


def test_a_closed_page_is_not_opened_by_a_slip_in_its_rule(kb, folder):
    synced(kb, folder)
    for rebuild in (False, True):
        assert synced(kb, folder, "peoples", rebuild=rebuild).changed == ()
        assert not kb.library.page("people/raises.md", ENGINEER)
    synced(kb, folder)
    assert kb.library.page("people/raises.md", HR)


def test_pages_that_older_converters_read_are_read_again(embedded, folder, monkeypatch):
    with monkeypatch.context() as first_release:
        first_release.setattr(files, "CONVERSION", 3)
        synced(embedded, folder)
    assert synced(embedded, folder).updated == 3


def test_every_sync_names_the_part_that_was_not_read(kb):
    kb.source.write("vpn.md", "The VPN is fast.", gaps=("page 4 is a picture",))
    for _ in range(2):
        assert "Partly read vpn.md: page 4 is a picture." in summary(kb.sync())
    assert "fast" in kb.found("vpn")


@pytest.mark.parametrize("damage", ["", '{"live": "ab', "[]"])
def test_a_damaged_pointer_is_mended_by_the_next_sync(embedded, cache, damage):
    embedded.sync()
    next(cache.rglob("pointer.json")).write_text(damage)
    with pytest.raises(UnavailableError, match="kb sync"):
        embedded.search("zx4471")
    assert embedded.sync().added == 3
    assert "ZX4471" in embedded.found("zx4471")


@pytest.mark.parametrize("file", models.ENCODER.files)
def test_a_missing_model_is_fetched_again_and_a_damaged_one_is_named(
    file, cache, tmp_path, monkeypatch
):
    whole = cache / "models" / models.ENCODER.name
    copy = shutil.copytree(whole, tmp_path / "other/models" / whole.name)
    monkeypatch.setenv("DESKHAND_CACHE", str(tmp_path / "other"))
    monkeypatch.setattr(
        models, "_prepare", lambda _, into: shutil.copytree(whole, into, dirs_exist_ok=True)
    )
    (copy / file).unlink()
    assert models.Network(models.ENCODER).tokens("leave")

    (copy / file).write_text("cut short")
    with pytest.raises(UnavailableError, match="Delete that folder"):
        models.Network(models.ENCODER).tokens("leave")


def test_telemetry_is_off_before_onnx_runtime_is_imported(cache):
    script = """
import os, sys

class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watcher())
from deskhand.rag.index.encoder import shared_encoder
shared_encoder().embed(["leave"])
"""
    unset = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", script], env=unset).strip() == b"1"
