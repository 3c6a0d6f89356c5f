"""Replies in the form that the page draws: literal runs of text, never markup."""

from collections.abc import Sequence
from typing import Any

from deskhand.channels import layout
from deskhand.channels.web.transcript import TranscriptEntry
from deskhand.domain.replies import Link


def entry(stored: TranscriptEntry) -> dict[str, Any]:
    reply, shown = stored.reply, stored.model_dump(include={"kind", "id", "at"})
    if stored.kind != "post":
        return {**shown, "text": reply.text, "settles": stored.settles, "files": stored.files}
    return {
        **shown,
        **reply.model_dump(include={"choices", "inputs", "images"}),
        "blocks": [_shape(part) for part in layout.reply_blocks(reply)],
        "sources": [
            {**source.model_dump(), "label": source.label, "url": web_address(source.url)}
            for source in reply.sources
        ],
    }


def blocks(text: str) -> list[dict[str, Any]]:
    return [_shape(block) for block in layout.blocks(text)]


def _shape(part: layout.Block | layout.TextTable) -> dict[str, Any]:
    if isinstance(part, layout.TextTable):
        return {"kind": "table", "rows": [[_runs(cell) for cell in row] for row in part.rows]}
    return {"kind": part.kind, "lines": [_runs(line) for line in part.lines]}


def _runs(runs: Sequence[layout.TextRun]) -> list[dict[str, Any]]:
    return [{"text": r.text, "url": r.url} | ({"code": True} if r.code else {}) for r in runs]


def web_address(url: str) -> str:
    """Empty unless it is a plain http(s) address."""
    return layout.runs("link", [Link(label="link", url=url)])[0].url
