"""A document as one HTML page, as Markdown and as a mail. People's text stays text in each."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from deskhand.operations.report.charts import ticks
from deskhand.operations.report.document import ReportDocument, counted, percent
from deskhand.operations.report.period import spelled
from deskhand.runtime.paths import writing

# Control characters, marks that reverse the text after them, and halves of a surrogate pair.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Markup, and what viewers turn into links, mentions and formulas.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&#@$!]|:(?=\S)|(?<=www)\.|^[-+=]", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
_MARKDOWN_CASES = 5  # of an entry, since Markdown cannot fold them away
_SAFE_LINK = re.compile(r"https?://[\w.:-]+(?:[/?][\w./?=&%#:+-]*)?", re.ASCII)
# The mail has no style sheet, so the light colours are here for both.
_TONES = {
    "confirmed": "#12715b",
    "assumed": "#7cc4ad",
    "came_back": "#d9822b",
    "handed_off": "#3f6fb5",
    "abandoned": "#b8434f",
    "open": "#9aa3b0",
    "restricted": "#8367b0",
}


def html(document: ReportDocument) -> str:
    return _fill("page.html.j2", document)


def markdown(document: ReportDocument) -> str:
    return _fill("page.md.j2", document, cases=_MARKDOWN_CASES)


def mail(document: ReportDocument, closing: str) -> tuple[str, str]:
    """Text and HTML. Mail programs drop SVG and folding lists, so it has bars and no cases."""
    text = _fill("page.md.j2", document, cases=0)
    return f"{text}\n{closing}\n", _fill("mail.html.j2", document, closing=closing)


def write(file: Path, text: str) -> None:
    with writing(file):
        file.write_text(text, "utf-8", newline="")


def save(document: ReportDocument, folder: Path, name: str) -> str:
    """Writes both files, and returns what to tell the person who asked."""
    files = {folder / f"{name}.html": html(document), folder / f"{name}.md": markdown(document)}
    for file, text in files.items():
        write(file, text)
    lines = [document.title, document.headline, *(f"Note: {note}" for note in document.cautions)]
    return "\n".join(map(_plain, [*lines, f"Wrote {' and '.join(map(str, files))}"]))


def _fill(template: str, document: ReportDocument, **more: object) -> str:
    return _environment(".html" in template).get_template(template).render(d=document, **more)


def _plain(value: str) -> str:
    return _UNSEEN.sub(" ", value)


@cache
def _environment(is_html: bool) -> Environment:
    def finish(value: object) -> object:
        """Every value passes here, so that no template can forget to escape one."""
        if type(value) is not str:
            return value
        text = _plain(value)
        if is_html:
            return text
        return _LIST_NUMBER.sub(r"\g<0>\\", _MARKDOWN.sub(r"\\\g<0>", text.strip()))

    environment = Environment(
        loader=PackageLoader("deskhand.operations.report"),
        autoescape=is_html,
        finalize=finish,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(percent=percent, counted=counted, ticks=ticks, tones=_TONES)
    environment.filters.update(day=spelled, number="{:,}".format)
    environment.tests.update(link=_SAFE_LINK.fullmatch)
    return environment
