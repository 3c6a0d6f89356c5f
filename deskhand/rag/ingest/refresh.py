"""Syncs the index with a company's sources, for the schedule and the commands alike."""

from deskhand.config.schema import Config
from deskhand.rag.ingest.sources.build import open_sources
from deskhand.rag.ingest.sync import OnProgress, SyncReport, sync
from deskhand.runtime import events


def refresh(
    config: Config,
    collection: str,
    *,
    rebuild: bool = False,
    progress: OnProgress | None = None,
    deadline: float | None = None,
) -> SyncReport:
    sources = open_sources(config.sources)
    named = {source.name for source in config.sources if source.name}
    report = sync(
        config.search,
        collection,
        sources,
        rebuild=rebuild,
        progress=progress,
        deadline=deadline,
        named=named,
    )
    counts = report.model_dump(include={"added", "updated", "removed", "unchanged"})
    notes = report.model_dump(mode="json", include={"skipped", "partly_read", "doubts"})
    events.emit("SYNC_FINISHED" if report.complete else "SYNC_PAUSED", **counts, **notes)
    return report


def summary(report: SyncReport) -> str:
    lines = [
        f"Skipped {file.path}: {file.reason.removeprefix(f'{file.path}: ')}"
        for file in report.skipped
    ]
    lines += [f"Partly read {file.path}: {file.reason}." for file in report.partly_read]
    lines += report.doubts
    counts = (
        f"{report.added} added, {report.updated} updated, {report.removed} removed, "
        f"{report.unchanged} unchanged."
    )
    return "\n".join(
        [*lines, counts if report.complete else "Not finished: the next sync goes on."]
    )
