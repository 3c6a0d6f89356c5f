"""What every index promises a sync."""

from contextlib import closing

import pytest

from deskhand.domain.errors import InputError, UnavailableError
from deskhand.rag.index.index import Manifest
from deskhand.rag.index.library import open_index
from deskhand.rag.ingest.sync import sync
from deskhand.runtime.events import in_parallel
from tests.rag.search.pages import ENGINEER, HR, MemorySource

PAST = 0.0  # a deadline that lets each run read one document


def counts(report):
    return report.added, report.updated, report.removed, report.unchanged


def test_only_what_changed_is_read(kb):
    steps = []
    assert counts(kb.sync(progress=lambda *step: steps.append(step))) == (3, 0, 0, 0)
    assert steps == [(1, 3), (2, 3), (3, 3)]
    assert (counts(kb.sync()), kb.source.reads) == ((0, 0, 0, 3), [])

    kb.source.write("printing.md", "Printers take a PIN.")
    assert (counts(kb.sync()), kb.source.reads) == ((0, 1, 0, 2), ["printing.md"])
    assert kb.search("printer")[0].text == "Printers take a PIN."

    rebuilt = kb.sync(rebuild=True)
    assert (counts(rebuilt), rebuilt.changed) == ((0, 3, 0, 0), ())


def test_stale_index_removed_text_is_never_cited_and_a_failed_listing_removes_nothing(kb):
    kb.sync()
    jury, annual = kb.search("jury duty")[0], kb.search("days of annual leave")[0]
    del kb.source.documents["vpn.md"]
    kb.source.write("leave.md", "## Annual leave\n\nEmployees get 30 days of annual leave.")

    report = kb.sync()

    assert counts(report) == (0, 1, 1, 1)
    found = kb.found("jury duty, zx4471 and 25 days of leave")
    assert not any(gone in found for gone in ("jury", "ZX4471", "25 days"))
    assert kb.library.page("vpn.md", ENGINEER) is None
    assert kb.library.passage(jury.id, ENGINEER) is None
    changes = {change.passage: change for change in report.changed}
    assert (changes[jury.id].old_text, changes[jury.id].new_text) == (jury.text, "")
    assert changes[annual.id].old_version == annual.version
    assert changes[annual.id].new_text == "Employees get 30 days of annual leave."

    kb.source.documents.clear()
    kb.source.listing_error = UnavailableError("page 2 of the listing failed")
    with pytest.raises(UnavailableError):
        kb.sync()
    assert "30 days" in kb.found("annual leave")


def test_a_renamed_heading_is_not_a_change_of_policy(kb):
    kb.sync()
    kb.source.write("vpn.md", kb.source.documents["vpn.md"].markdown.replace("Errors", "Faults"))

    assert kb.sync().changed == ()


def test_an_unreadable_file_is_named_and_left_alone_until_it_changes(kb):
    kb.source.failures["vpn.md"] = InputError("it is a scan")
    kb.source.write("empty.md", "![](only.png)", "Empty")
    expected = [("empty.md", "it has no text to search"), ("vpn.md", "it is a scan")]

    for _ in range(2):
        assert [(each.path, each.reason) for each in kb.sync().skipped] == expected
    assert kb.source.reads == []

    kb.source.failures.clear()
    kb.source.write("vpn.md", "The VPN is fast.")
    assert counts(kb.sync()) == (1, 0, 0, 2)


@pytest.mark.parametrize("error", [InputError("bad front matter"), UnavailableError("timed out")])
def test_a_page_that_cannot_be_read_does_not_stay_open_to_its_old_audience(kb, error):
    kb.sync()
    kb.source.write("vpn.md", "Error ZX4471 is a secret.", audience=(("hr",),))
    kb.source.failures["vpn.md"] = error

    assert [each.path for each in kb.sync().skipped] == ["vpn.md"]
    assert "vpn.md" not in kb.found("zx4471")
    assert kb.library.page("vpn.md", ENGINEER) is None


def test_a_passing_failure_is_retried_and_announces_no_removal(kb):
    kb.sync()
    kb.source.write("printing.md", "Printers take a PIN.")
    kb.source.write("vpn.md", kb.source.documents["vpn.md"].markdown, audience=(("hr",),))
    kb.source.failures = dict.fromkeys(["printing.md", "vpn.md"], UnavailableError("timed out"))
    assert kb.sync().changed == ()
    assert kb.sync(deadline=PAST).complete  # retries that run out of time hold nothing up

    kb.source.failures.clear()
    assert [change.new_text for change in kb.sync().changed] == ["Printers take a PIN."]
    assert kb.found("zx4471", HR).count("ZX4471") == 1


@pytest.mark.parametrize("error", [UnavailableError("down"), KeyboardInterrupt()])
def test_a_rebuild_that_breaks_off_leaves_the_old_index_whole(kb, error):
    kb.sync()
    kb.source.failures["vpn.md"] = error

    with pytest.raises(type(error)):
        kb.sync(rebuild=True)

    assert "ZX4471" in kb.found("zx4471")


def test_a_sync_resumes_past_its_deadline_and_shows_nothing_half_done(kb):
    assert not kb.sync(deadline=PAST).complete
    assert kb.library.status() is None
    assert counts(kb.sync()) == (3, 0, 0, 0)
    assert kb.source.reads == ["printing.md", "vpn.md"]

    kb.source.write("leave.md", "Leave is unlimited.")
    kb.source.write("vpn.md", "The VPN is gone.")
    assert not kb.sync(deadline=PAST).complete
    assert "unlimited" not in kb.found("leave")
    kb.source.write("leave.md", "Leave is limited again.")  # which the parked draft already holds

    assert counts(kb.sync()) == (0, 2, 0, 1)
    assert "unlimited" not in kb.found("leave")
    assert "limited again" in kb.found("leave")


def test_a_rebuild_that_is_asked_for_on_every_run_still_ends(kb):
    kb.sync()

    assert [kb.sync(rebuild=True, deadline=PAST).complete for _ in range(3)] == [False, False, True]


def test_another_models_index_is_searched_by_words_until_it_is_rebuilt(kb, monkeypatch):
    kb.sync()
    for module in ("embedded", "opensearch", "opensearch_draft"):
        monkeypatch.setattr(f"deskhand.rag.index.{module}.RECIPE", "a newer model")
    monkeypatch.setattr("deskhand.rag.ingest.sync.RECIPE", "a newer model")

    assert not kb.sync(deadline=PAST).complete
    assert kb.search("vacation") == []
    assert kb.search("jury")[0].section == "Jury duty"

    assert counts(kb.sync()) == (0, 3, 0, 0)
    assert kb.search("vacation")[0].path == "leave.md"


def test_two_syncs_on_one_machine_take_turns(kb):
    reports = in_parallel(lambda _: sync(kb.settings, kb.name, [MemorySource()]), range(2))

    assert sorted(map(counts, reports)) == [(0, 0, 0, 3), (3, 0, 0, 0)]


@pytest.mark.parametrize("built_before", [False, True])
def test_a_sync_that_was_overtaken_cannot_publish(kb, built_before):
    if built_before:
        kb.sync()
    with closing(open_index(kb.settings, kb.name).begin(empty=True)) as slower:
        kb.source.write("printing.md", "Printers take a PIN.")
        kb.sync()
        with pytest.raises(UnavailableError):
            slower.publish(Manifest(recipe="any", entries={}), kb.library.status())

    assert "PIN" in kb.found("printer")


def test_one_path_in_two_sources_is_refused(embedded):
    with pytest.raises(InputError, match=r"leave\.md is in two sources"):
        sync(embedded.settings, embedded.name, [MemorySource(), MemorySource()])


class TwoSources:
    """The handbook, and a wiki that has gone down since both were indexed."""

    def __init__(self, kb, named):
        self.kb, self.named, self.wiki = kb, named, MemorySource()
        self.wiki.name, self.wiki.documents = "wiki", {}
        self.wiki.write("wiki/lunch.md", "Lunch is at noon.", "Lunch")
        self.sync()
        self.wiki.listing_error = UnavailableError("the wiki is down")

    def sync(self):
        return sync(self.kb.settings, self.kb.name, [self.wiki, self.kb.source], named=self.named)

    def fail_to_sync(self):
        with pytest.raises(UnavailableError, match="the wiki is down"):
            self.sync()


def test_a_source_that_is_down_does_not_keep_anothers_pages_open(kb):
    both, synced_at = TwoSources(kb, {"wiki"}), kb.library.status().synced_at
    kb.source.write("vpn.md", "Error ZX4471 is for HR.", audience=(("hr",),))
    kb.source.write("leave.md", "Leave is unlimited.")
    del kb.source.documents["printing.md"]

    for _ in range(2):
        both.fail_to_sync()
        assert "ZX4471" not in kb.found("zx4471")
        assert "ZX4471" in kb.found("zx4471", HR)
        assert "badge" not in kb.found("printer", HR)
        assert "25 days" in kb.found("annual leave")
        assert "noon" in kb.found("lunch")
        assert kb.library.status().synced_at == synced_at

    both.wiki.listing_error = None
    report = both.sync()
    assert counts(report) == (0, 2, 1, 1)
    assert {change.path for change in report.changed} == {"vpn.md", "leave.md", "printing.md"}


def test_a_missing_page_that_may_be_the_failed_sources_stays_open(embedded):
    both = TwoSources(embedded, ())
    embedded.source.write("vpn.md", "Error ZX4471 is for HR.", audience=(("hr",),))

    both.fail_to_sync()

    assert "noon" in embedded.found("lunch")
    assert "ZX4471" not in embedded.found("zx4471")
