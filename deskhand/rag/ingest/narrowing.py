"""While one source cannot be listed, the others' pages still lose the readers that they have lost.

Nothing else changes. A narrowed page keeps its old text, so that the next whole sync finds the edit
or the removal, and can propose its correction.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import closing

from deskhand.domain.knowledge import Audience, Document, is_within
from deskhand.rag.index.index import RECIPE, Index, Manifest, ManifestEntry


def narrow(
    index: Index,
    paths: Sequence[str],
    audience_now: Callable[[str], Audience],
    deadline: float | None,
) -> None:
    """`paths` are published pages that may have changed. Past `deadline`, the rest wait."""
    from deskhand.rag.index.passages import prepare

    narrowed = []
    for number, path in enumerate(paths):
        if number and deadline is not None and time.time() >= deadline:
            break
        page, allowed = index.stored_page(path), audience_now(path)
        if page and not is_within(page.audience, allowed):
            narrowed.append(Document(**page.model_dump() | {"audience": page.audience + allowed}))
    # The status stays, since the index as a whole is no fresher than it was.
    if not narrowed or not (status := index.status()):
        return
    with closing(index.begin(empty=False)) as draft:
        entries = dict(draft.manifest().entries)
        draft.remove([document.path for document in narrowed])
        for document in narrowed:
            draft.add(prepared := prepare(document))
            entries[document.path] = ManifestEntry(
                version="",
                passages=len(prepared.passages),
                readers=readers_named(document.audience),
            )
        draft.publish(Manifest(recipe=RECIPE, entries=entries), status)


def readers_named(audience: Audience) -> frozenset[str]:
    return frozenset(name for rule in audience for name in rule)
