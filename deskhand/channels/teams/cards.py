"""A reply as an Adaptive Card. All text is in TextRuns, which Teams does not read as Markdown."""

import base64
import json
import re
from itertools import batched
from typing import Any

from deskhand.channels import layout
from deskhand.channels.chat import TextByKey
from deskhand.channels.payload import INPUT_PREFIX
from deskhand.domain.errors import RefusedError
from deskhand.domain.replies import Choice, Image, Input, Reply
from deskhand.text.plain import clip

type Json = dict[str, Any]

# Teams takes about 100 KB, counted as UTF-16, and advises 80. The rest is room for an outcome.
_MAX_MESSAGE_BYTES = 60_000
_MAX_OUTCOME_CHARACTERS = 1_000
_MAX_SUMMARY_CHARACTERS = 120
_MAX_IMAGE_BYTES = 1_000_000
_BUTTONS_IN_A_ROW = 6  # Teams hides any more
_BUTTON_STYLES = {"plain": "default", "primary": "positive", "danger": "destructive"}
_IMAGE_TYPES = {b"\x89PN": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF": "image/gif"}
_START_OF_A_DATE_MACRO = re.compile(r"(?<=\{\{)(?=DATE|TIME)")  # expanded even in a TextRun


def fits(reply: Reply, words: TextByKey) -> bool:
    document = json.dumps(message(reply, words), ensure_ascii=False)
    return len(document.encode("utf-16-le")) <= _MAX_MESSAGE_BYTES


def message(reply: Reply, words: TextByKey, outcome: str = "") -> Json:
    body = [
        _table(part) if isinstance(part, layout.TextTable) else _container(part)
        for part in layout.reply_blocks(reply)
    ]
    if reply.sources:
        title = reply.sources_heading or words("channel.sources")
        heading = _line([layout.TextRun(title)], weight="bolder", size="small")
        items = [_line(layout.source_runs(source), size="small") for source in reply.sources]
        body.append(
            {"type": "Container", "id": "sources", "separator": True, "items": [heading, *items]}
        )
    body += map(_input, reply.inputs)
    buttons = [_button(choice, words("channel.working")) for choice in reply.choices]
    rows = batched(buttons, _BUTTONS_IN_A_ROW)
    body += [{"type": "ActionSet", "actions": list(row)} for row in rows]
    if runs := layout.runs(clip(outcome, _MAX_OUTCOME_CHARACTERS)):
        body.append({**_line(runs, italic=True), "spacing": "default"})
    card = {"type": "AdaptiveCard", "version": "1.5", "msteams": {"width": "Full"}, "body": body}
    return {
        "type": "message",
        # For notifications. With `text` beside a card, Teams would post two messages.
        "summary": re.sub(r"[<>\[\]]", "", clip(reply.text, _MAX_SUMMARY_CHARACTERS)),
        "attachments": [
            {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
        ],
    }


def picture(image: Image, content: bytes) -> Json:
    """A message of its own, so that the card before it can still be updated."""
    media_type = _IMAGE_TYPES.get(content[:3])
    if not media_type or len(content) > _MAX_IMAGE_BYTES:
        raise RefusedError("Teams shows only PNG, JPEG and GIF images of up to 1 MB.")
    attachment = {
        "contentType": media_type,
        "contentUrl": f"data:{media_type};base64,{base64.b64encode(content).decode()}",
        "name": clip(image.alt or image.name, layout.MAX_LABEL_CHARACTERS),
    }
    return {"type": "message", "attachments": [attachment]}


def _table(table: layout.TextTable) -> Json:
    def cell(runs: list[layout.TextRun], **style: object) -> Json:
        return {"type": "TableCell", "items": [_line(runs, **style)] if runs else []}

    headers, *rows = table.rows
    drawn = [[cell(runs, weight="bolder") for runs in headers], *([*map(cell, r)] for r in rows)]
    return {
        "type": "Table",
        "columns": [{"width": 1} for _ in headers],
        "rows": [{"type": "TableRow", "cells": cells} for cells in drawn],
    }


def _container(block: layout.Block) -> Json:
    # Clients disagree about line breaks inside a run, so each line is an element.
    style = {"fontType": "monospace"} if block.kind == "code" else {}
    items = [
        _line(line, **style) | ({} if before else {"spacing": "default"})
        for before, line in zip([[], *block.lines], block.lines, strict=False)
        if line
    ]
    shading = {} if block.kind == "text" else {"style": "emphasis"}
    return {"type": "Container", "items": items, **shading}


def _line(runs: list[layout.TextRun], **style: object) -> Json:
    inlines = [
        {"type": "TextRun", "text": text, **style}
        | ({"fontType": "monospace"} if run.code else {})
        | ({"selectAction": {"type": "Action.OpenUrl", "url": run.url}} if run.url else {})
        for run in runs
        for text in _START_OF_A_DATE_MACRO.split(run.text)
    ]
    return {"type": "RichTextBlock", "spacing": "none", "inlines": inlines}


def _input(box: Input) -> Json:
    element: Json = {"type": "Input.Text", "isMultiline": box.kind == "text"}
    if box.kind == "date":
        element = {"type": "Input.Date"}
    elif box.kind == "choice":
        choices = [{"title": option, "value": option} for option in box.options]
        element = {"type": "Input.ChoiceSet", "style": "compact", "choices": choices}
    return {"id": INPUT_PREFIX + box.name, "label": box.label, **element}


def _button(choice: Choice, notice: str) -> Json:
    return {
        "type": "Action.Execute",
        "title": clip(choice.label, layout.MAX_LABEL_CHARACTERS),
        "style": _BUTTON_STYLES[choice.style],
        "verb": "choose",
        "data": {"choice": choice.id, "notice": notice},
    }
