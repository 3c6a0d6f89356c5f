"""A reply as Block Kit. Only rich text and plain text are used, since Slack parses neither."""

import html
import json
import re
from itertools import batched
from typing import Any

from deskhand.channels import layout
from deskhand.channels.payload import INPUT_PREFIX
from deskhand.domain.replies import Choice, Input, Reply
from deskhand.text.plain import clip

type Json = dict[str, Any]

# Slack refuses about 13,000 characters of blocks. The rest is room for an outcome.
_MAX_BLOCKS_CHARACTERS = 10_000
_MAX_OUTCOME_CHARACTERS = 1_000
_MAX_NOTIFICATION_BYTES = 3_900
_MAX_BUTTON_CHARACTERS = 75
_BUTTONS_IN_A_BLOCK = 25
_MAX_ROWS, _MAX_COLUMNS = 100, 20
_ELEMENTS = {
    "text": "rich_text_section",
    "quote": "rich_text_quote",
    "code": "rich_text_preformatted",
}


def fits(reply: Reply, sources_heading: str) -> bool:
    size = len(json.dumps(render(reply, sources_heading), ensure_ascii=False))
    return size <= _MAX_BLOCKS_CHARACTERS


def render(reply: Reply, sources_heading: str) -> list[Json]:
    blocks = _body(layout.reply_blocks(reply))
    if reply.sources:
        title = reply.sources_heading or sources_heading
        heading = {"type": "text", "text": title, "style": {"bold": True}}
        items = [_section(layout.source_runs(source)) for source in reply.sources]
        listed: list[Json] = [
            {"type": "rich_text_section", "elements": [heading]},
            {"type": "rich_text_list", "style": "bullet", "elements": items},
        ]
        blocks.append(_rich_text("sources", listed))
    blocks += map(_input, reply.inputs)
    buttons = [_button(number, choice) for number, choice in enumerate(reply.choices)]
    rows = batched(buttons, _BUTTONS_IN_A_BLOCK)
    return blocks + [{"type": "actions", "elements": list(row)} for row in rows]


def render_settled(reply: Reply, sources_heading: str, outcome: str) -> list[Json]:
    blocks = render(reply.model_copy(update={"choices": (), "inputs": ()}), sources_heading)
    if runs := layout.runs(clip(outcome, _MAX_OUTCOME_CHARACTERS)):
        blocks.append(_rich_text("outcome", [_section(runs, italic=True)]))
    return blocks


def notification(text: str) -> str:
    """What notifications and screen readers get. Slack does parse this, so it is escaped."""
    escaped = html.escape(text, quote=False).encode()[:_MAX_NOTIFICATION_BYTES]
    return re.sub(r"&\w*$", "", escaped.decode(errors="ignore"))


def _body(parts: list[layout.Block | layout.TextTable]) -> list[Json]:
    """Slack takes one table in a message. Any other is shown a row to a line."""
    at = next((number for number, part in enumerate(parts) if _fits_a_table(part)), len(parts))
    elements = [_element(p.as_text if isinstance(p, layout.TextTable) else p) for p in parts]
    blocks = [_rich_text("text", elements[:at])] if elements[:at] else []
    blocks += [_table(part) for part in parts[at : at + 1] if isinstance(part, layout.TextTable)]
    return blocks + ([_rich_text("more", elements[at + 1 :])] if elements[at + 1 :] else [])


def _fits_a_table(part: layout.Block | layout.TextTable) -> bool:
    if not isinstance(part, layout.TextTable):
        return False
    return len(part.rows) <= _MAX_ROWS and len(part.rows[0]) <= _MAX_COLUMNS


def _table(table: layout.TextTable) -> Json:
    def cell(runs: list[layout.TextRun]) -> Json:
        if any(run.url or run.code for run in runs):
            return {"type": "rich_text", "elements": [_section(runs)]}
        return {"type": "raw_text", "text": "".join(run.text for run in runs) or " "}

    return {
        "type": "table",
        "column_settings": [{"is_wrapped": True} for _ in table.rows[0]],
        "rows": [[cell(runs) for runs in row] for row in table.rows],
    }


def _rich_text(block_id: str, elements: list[Json]) -> Json:
    return {"type": "rich_text", "block_id": block_id, "elements": elements}


def _element(block: layout.Block) -> Json:
    merged: list[layout.TextRun] = []
    for run in [run for line in block.lines for run in (layout.TextRun("\n"), *line)][1:]:
        if merged and not any(each.url or each.code for each in (run, merged[-1])):
            run = layout.TextRun(merged.pop().text + run.text)
        merged.append(run)
    return {**_section(merged), "type": _ELEMENTS[block.kind]}


def _section(runs: list[layout.TextRun], **style: bool) -> Json:
    elements = [
        {"text": run.text}
        | ({"type": "link", "url": run.url} if run.url else {"type": "text"})
        | ({"style": style | {"code": True} if run.code else style} if style or run.code else {})
        for run in runs
    ]
    return {"type": "rich_text_section", "elements": elements}


def _input(box: Input) -> Json:
    def plain(text: str) -> Json:
        return {"type": "plain_text", "text": text, "emoji": False}

    element: Json = {"type": "plain_text_input", "multiline": box.kind == "text"}
    if box.kind == "date":
        element = {"type": "datepicker"}
    elif box.kind == "choice":
        options = [{"text": plain(option), "value": option} for option in box.options]
        element = {"type": "static_select", "options": options}
    return {
        "type": "input",
        "block_id": INPUT_PREFIX + box.name,
        "label": plain(box.label),
        "optional": box.optional,
        "element": {"action_id": "value", **element},
    }


def _button(number: int, choice: Choice) -> Json:
    label = clip(choice.label, _MAX_BUTTON_CHARACTERS)
    return {
        "type": "button",
        "action_id": f"choice-{number}",
        "value": choice.id,
        "text": {"type": "plain_text", "text": label, "emoji": False},
    } | ({} if choice.style == "plain" else {"style": choice.style})
