"""Raised text, tick boxes, list numbers and links, written alike whatever the format."""

import re
from urllib.parse import quote

BOXES = {False: "☐", True: "☒"}
TICK_MARKS = "☐☒☑✓✗"
LINK_SCHEMES = ("http://", "https://", "mailto:")

# Symbol fonts draw these in the place of letters. Files also store them from U+F000 up.
_TICKS = {
    "wingdings": dict(zip("oq¨xýþûü", "☐☐☐☒☒☑✗✓", strict=True)),
    "wingdings2": dict(zip("£*STQROP", "☐☐☒☒☒☑✗✓", strict=True)),
}
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def raised(text: str) -> str:
    """A footnote's mark must not join what stands before it: 25² is not 252."""
    is_mark = text[:1].isalnum() and text.strip().lower() not in ("st", "nd", "rd", "th")
    return f"^{text}" if is_mark else text


def with_ticks(text: str, font: str) -> str:
    family = re.search(r"wingdings[23]?", font.lower().replace(" ", ""))
    if not family or not (ticks := _TICKS.get(family[0])):
        return text
    return "".join(ticks.get(chr(ord(letter) % 0xF000), letter) for letter in text)


def numeral(number: int, kind: str) -> str:
    """`kind` is how the list writes one: "1", "01", "a", "A", "i" or "I"."""
    if kind.isdigit() or not 0 < number < 4000:
        return str(number).zfill(len(kind))
    if kind in "aA":
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        text = ""
        for worth, letters in _ROMAN:
            count, number = divmod(number, worth)
            text += letters * count
    return text.upper() if kind.isupper() else text


def link(label: str, address: str | None) -> str:
    """`label` is Markdown. An address that an employee could not open is left off."""
    if not label.strip() or not address or not address.startswith(LINK_SCHEMES):
        return label
    return f"[{label}]({quote(address, safe='/:?#@!$&*+,;=%')})"
