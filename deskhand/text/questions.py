"""Whether a model's question or subject may be shown, by its form, in any language."""

import re
from unicodedata import normalize

_MAX_CHARACTERS = 240
QUESTION_MARKS = ("?", "？", "؟")
# The end of another sentence, a clause that could carry a claim, an address, or a key or number.
_MORE = re.compile(r"[.!:;。！：；]\s*\S|[?？؟]\s*\S|\s[-–—]\s|[—@]|//|\d{4}|[A-Z]{2,}-\d")
# A second sentence, a link, or a mark that would close the quotation around it.
_MORE_THAN_A_SUBJECT = re.compile(r"[.!?]\s+[A-Z]|。.|//|www\.|\.[a-z]{2,}/|[“”\n]")


def is_only_a_question(text: str) -> bool:
    short = 0 < len(text) <= _MAX_CHARACTERS
    return short and text.endswith(QUESTION_MARKS) and not _MORE.search(normalize("NFKC", text))


def is_only_a_subject(text: str) -> bool:
    return not _MORE_THAN_A_SUBJECT.search(normalize("NFKC", text))
