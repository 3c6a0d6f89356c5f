"""What each sync leaves for the console's Knowledge page, which then only has to read it."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from deskhand.config.sources import FileRules, SourceSettings, source_name_in
from deskhand.domain.knowledge import EVERYONE, NOBODY, Audience
from deskhand.operations.report.contacts import Contact
from deskhand.operations.report.subjects import subject_of
from deskhand.operations.report.topics import topics_of
from deskhand.rag.ingest.sources.files import audience_under
from deskhand.rag.ingest.sync import SyncReport
from deskhand.runtime.services import Services
from deskhand.store import gaps
from deskhand.store.gaps import Gap, GapTopic, GapTopics
from deskhand.store.syncs import LAST_SYNC, LastSync, SyncedSource, Unread
from deskhand.store.table import DAY, Table

_DAYS, _QUESTIONS = 30, 2000  # whichever is less
_TOPICS, _EXAMPLES, _FILES = 12, 5, 20


@contextmanager
def noting_failure(table: Table) -> Iterator[None]:
    try:
        yield
    except Exception:
        now = time.time()
        table.change(LastSync, LAST_SYNC, lambda last: setattr(last, "failed_at", now), LastSync())
        raise


def note_sync(services: Services, report: SyncReport) -> None:
    sources = services.config.sources
    named = {source.name for source in sources if source.name}

    def of(source: SourceSettings) -> SyncedSource:
        def holds(path: str) -> bool:
            return source_name_in(path, named) == source.name

        skipped = [file for file in report.skipped if holds(file.path)]
        partly = [file for file in report.partly_read if holds(file.path)]
        files = [
            Unread(
                path=file.path,
                reason=file.reason.removeprefix(f"{file.path}: ")[:300],
                audience=_audience(sources, source, file.path) if file in skipped else None,
            )
            for file in (*skipped, *partly)[:_FILES]
        ]
        return SyncedSource(
            name=source.name or "Documents",
            kind=source.kind,
            skipped=len(skipped),
            partly_read=len(partly),
            files=tuple(files),
        )

    last = LastSync(
        at=time.time(),
        complete=report.complete,
        pages=report.added + report.updated + report.unchanged,
        doubts=len(report.doubts),
        sources=[of(source) for source in {each.name: each for each in sources}.values()],
    )
    services.table.put(LAST_SYNC, last)


def group_gaps(table: Table) -> None:
    """As in the report, a topic needs two people, is named in our words, and is never personal."""
    now = time.time()
    since = now - _DAYS * DAY
    found = gaps.latest(table, since, _QUESTIONS)
    by_id = {gap.matter: gap for _, gap in found}
    contacts = [Contact(g.matter, g.owner, at, g.question, uncovered=g.question) for at, g in found]
    alike: dict[tuple[str, str], list[Gap]] = defaultdict(list)  # by name and page
    for topic in topics_of(contacts):
        own = [by_id[contact.id] for contact in topic.contacts]
        pages = Counter(gap.page for gap in own if gap.page)
        page = max(pages, key=pages.__getitem__, default="")
        # Without a name, a topic goes by its page. With no page either, a rough name must do.
        subject = subject_of([gap.question for gap in _examples(own)], roughly=not page)
        if not subject.personal:
            alike[subject.name, page] += own
    topics = [
        GapTopic(
            name=name,
            people=len({gap.owner for gap in own}),
            unanswered=sum(not gap.unhelpful for gap in own),
            unhelpful=sum(gap.unhelpful for gap in own),
            page=page,
            examples=tuple(gap.matter for gap in _examples(own)),
        )
        for (name, page), own in alike.items()
    ]
    topics = sorted(topics, key=lambda topic: -topic.people)[:_TOPICS]
    since = found[-1][0] if len(found) == _QUESTIONS else since
    table.put(gaps.TOPICS, GapTopics(at=now, since=since, questions=len(found), topics=topics))


def _examples(alike: list[Gap]) -> list[Gap]:
    return list({gap.question: gap for gap in alike}.values())[:_EXAMPLES]


def _audience(sources: tuple[SourceSettings, ...], source: SourceSettings, path: str) -> Audience:
    """A file that was never read has only its folder's rules. Any other system has its own."""
    audience = EVERYONE
    for each in (each for each in sources if each.name == source.name):
        if not isinstance(each, FileRules):
            return NOBODY
        audience += audience_under(each, path.removeprefix(f"{each.name}/" if each.name else ""))
    return audience
