"""Reads a reply's plain text as blocks of literal runs, which any channel can draw."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from deskhand.domain.replies import Link, Markup, Reply, Row, Source
from deskhand.text.plain import clip

type Kind = Literal["text", "quote", "code"]

MAX_URL_CHARACTERS = 2_000
MAX_LABEL_CHARACTERS = 300
_FENCE = "```"
_OPENING_FENCE = re.compile(r"```[\w+-]*")
_URL_CHARACTER = r"[^\s<>\"`“”\u3000-\u303f\uff00-\uffef]"
# No "name@" before the host: https://intranet@elsewhere.example is a disguise.
_WEB_ADDRESS = re.compile(r"(?i)https?://[^\s/?#@\\]+(?:[/?#]\S*)?")
_READS_AS_ADDRESS = re.compile(r"(?i)://|\bwww\.")


class MarkedLine(NamedTuple):
    kind: Kind
    text: str


class TextRun(NamedTuple):
    """Text to show exactly as it is. `url` is empty or a plain http(s) address."""

    text: str
    url: str = ""
    code: bool = False


class TextTable(NamedTuple):
    rows: list[list[list[TextRun]]]  # by row and cell; the first row is the headers
    as_text: "Block"  # for where a table cannot be drawn


class Block(NamedTuple):
    kind: Kind
    lines: list[list[TextRun]]  # a blank line has no runs


def blocks(text: str, links: Sequence[Link] = ()) -> list[Block]:
    return _blocks(read_lines(text), lambda line: runs(line, links))


def _blocks(read: Iterable[MarkedLine], runs_of: Callable[[str], list[TextRun]]) -> list[Block]:
    found = []
    for kind, group in groupby(read, key=lambda line: line.kind):
        lines = [
            [TextRun(line.text)] if kind == "code" and line.text else runs_of(line.text)
            for line in group
        ]
        if filled := [number for number, line in enumerate(lines) if line]:
            found.append(Block(kind, lines[filled[0] : filled[-1] + 1]))
    return found


def reply_blocks(reply: Reply) -> list[Block | TextTable]:
    """With the tables, link labels and code of the documents that it draws on."""
    markup, found = reply.markup, list[Block | TextTable]()
    rows = {row.text: row for row in markup.rows if any(row.headers)}

    def headers(line: MarkedLine) -> tuple[str, ...]:
        return rows[line.text].headers if line.kind == "quote" and line.text in rows else ()

    def marked(text: str) -> list[TextRun]:
        return _marked_runs(text, reply.links, markup)

    for heads, group in groupby(_with_quoted_code(read_lines(reply.text), markup), key=headers):
        lines = list(group)
        drawn = _blocks(lines, marked)
        found += [_table([rows[n.text] for n in lines], drawn[0], marked)] if heads else drawn
    return found


def _with_quoted_code(lines: list[MarkedLine], markup: Markup) -> Iterator[MarkedLine]:
    for kind, group in groupby(lines, key=lambda line: line.kind):
        if kind == "quote" and markup.fences:
            inner = read_lines("\n".join(line.text for line in group), quotations=False)
            yield from (
                MarkedLine(kind, line.text) if line.kind == "text" else line for line in inner
            )
        else:
            yield from group


def _table(rows: list[Row], as_text: Block, marked: Callable[[str], list[TextRun]]) -> TextTable:
    cells = [rows[0].headers, *(row.cells for row in rows)]
    return TextTable([[marked(cell) for cell in row] for row in cells], as_text)


def _marked_runs(line: str, links: Sequence[Link], markup: Markup) -> list[TextRun]:
    marks = {code: [TextRun(code, code=True)] for code in markup.code if code.strip()}
    for link in markup.links:
        if (linked := _linked(link.label, link.url))[0].url:
            marks[f"{link.label} ({link.url})"] = linked
    present = sorted((mark for mark in marks if mark in line), key=len, reverse=True)
    if not present:
        return runs(line, links)
    # An address is taken first, so that no mark splits it.
    pattern = rf"((?<!\w)(?:{'|'.join(map(re.escape, present))})(?!\w)|https?://{_URL_CHARACTER}+)"
    return [run for part in re.split(pattern, line) for run in marks.get(part) or runs(part, links)]


def runs(line: str, links: Sequence[Link] = ()) -> list[TextRun]:
    found, position = [], 0
    for start, end, url in link_spans(line, links):
        found += [TextRun(line[position:start]), *_linked(line[start:end], url)]
        position = end
    return [run for run in (*found, TextRun(line[position:])) if run.text]


def source_runs(source: Source) -> list[TextRun]:
    return _linked(clip(source.label, MAX_LABEL_CHARACTERS) or source.path, source.url)


def link_spans(line: str, links: Sequence[Link]) -> Iterator[tuple[int, int, str]]:
    """Where bare addresses and the links' labels stand, and where each leads."""
    urls = {link.label: link.url for link in links if link.label and link.label in line}
    labels = [
        rf"(?<![A-Za-z0-9]){re.escape(label)}(?![A-Za-z0-9])"
        for label in sorted(urls, key=len, reverse=True)
    ]
    for match in re.finditer("|".join([rf"(https?://{_URL_CHARACTER}+)", *labels]), line):
        if match[1]:
            url = _without_punctuation(match[1])
            yield match.start(), match.start() + len(url), url
        else:
            yield match.start(), match.end(), urls[match[0]]


def read_lines(text: str, *, quotations: bool = True) -> list[MarkedLine]:
    raw = text.splitlines()
    last_fence = max((n for n, line in enumerate(raw) if line.rstrip() == _FENCE), default=-1)
    lines, in_code = [], False
    for number, line in enumerate(raw):
        if in_code and line.rstrip() == _FENCE:
            in_code = False
        elif in_code:
            lines.append(MarkedLine("code", line))
        elif number < last_fence and _OPENING_FENCE.fullmatch(line.rstrip()):
            in_code = True
        elif quotations and (line.startswith("> ") or line == ">"):
            lines.append(MarkedLine("quote", line[2:]))
        else:
            lines.append(MarkedLine("text", line))
    return lines


def write_lines(lines: Iterable[MarkedLine]) -> str:
    written = []
    for kind, group in groupby(lines, key=lambda line: line.kind):
        texts = [f"> {line.text}" if kind == "quote" else line.text for line in group]
        written += [_FENCE, *texts, _FENCE] if kind == "code" else texts
    return "\n".join(written)


def _linked(label: str, url: str) -> list[TextRun]:
    if len(url) > MAX_URL_CHARACTERS or not url.isprintable():
        return [TextRun(label)]
    target = url.replace(" ", "%20")
    if not _WEB_ADDRESS.fullmatch(target):
        return [TextRun(label)]
    if label != url and _READS_AS_ADDRESS.search(label):
        # It must show where it leads.
        return [TextRun(f"{label} ("), TextRun(target, target), TextRun(")")]
    return [TextRun(label, target)]


def _without_punctuation(url: str) -> str:
    """Leave out the sentence's own punctuation, but not the bracket of `/Leave_(UK)`."""
    bare = url.rstrip(".,;:!?'’*)]")
    closing = url[len(bare) :].startswith(")") and bare.count("(") > bare.count(")")
    return bare + ")" if closing else bare
