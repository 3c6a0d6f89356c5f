"""The countries and platforms that a text names, which say whom it is for."""

import re
from dataclasses import dataclass
from functools import cache

from deskhand.domain.people import Platform
from deskhand.text.zones import listed_countries

_PLATFORMS: dict[Platform, str] = {
    "windows": r"windows",
    "macos": r"mac ?os|macs?(?! address)|macbooks?|os ?x",
    "linux": r"linux|ubuntu|debian|fedora",
    "ios": r"ios|iphones?|ipads?|ipados",
    "android": r"android",
}
COMPUTERS = frozenset({"windows", "macos", "linux"})
# Beside the time zone database's names. Adjectives that also name a language are left out.
_OTHER_NAMES = {
    "AE": "UAE",
    "AU": "Australian",
    "BR": "Brazilian",
    "CA": "Canadian",
    "CH": "Swiss",
    "CZ": "Czechia",
    "GB": "United Kingdom, UK, Great Britain, Britain, British, England, Scotland, Wales",
    "IE": "Irish",
    "IN": "Indian",
    "KR": "South Korea, Korea",
    "MX": "Mexican",
    "US": "USA",
}
_US = re.compile(r"\bUS\b(?! ?\$| dollar)|\bU\.S\b|(?i:\bthe us\b)")  # "us" is also a pronoun


@dataclass(frozen=True)
class Applicability:
    countries: frozenset[str] = frozenset()  # ISO codes
    platforms: frozenset[str] = frozenset()

    def or_else(self, other: "Applicability") -> "Applicability":
        return Applicability(self.countries or other.countries, self.platforms or other.platforms)

    def misses(self, wanted: "Applicability") -> bool:
        """Whether it is only for other countries, or other platforms, than those."""
        return any(own and asked and not own & asked for own, asked in self._beside(wanted))

    def meets(self, wanted: "Applicability") -> bool:
        return any(own & asked for own, asked in self._beside(wanted))

    def _beside(self, other: "Applicability") -> list[tuple[frozenset[str], frozenset[str]]]:
        return [(self.countries, other.countries), (self.platforms, other.platforms)]


def named_in(text: str) -> Applicability:
    names, pattern = _countries()
    countries = {names[name.casefold()] for name in pattern.findall(text)}
    countries |= {"US"} if _US.search(text) else set()
    return Applicability(frozenset(countries), frozenset(platforms_in(text)))


def without_countries(text: str) -> str:
    """ "Leave in the US" and "leave for US employees" are both about leave."""
    marked = _US.sub("\0", _countries()[1].sub("\0", text))
    return re.sub(r"(?i)(?:\b(?:in|for) )?(?:\bthe )?\(?\0(?: employees| staff)?\)? ?", "", marked)


def applying_to(country: str, platform: str) -> Applicability:
    """A directory gives a country by name or by code. Their computer says nothing of a phone."""
    is_code = country.upper() in _countries()[0].values()
    countries = frozenset({country.upper()}) if is_code else named_in(country).countries
    return Applicability(
        countries, frozenset({platform, *_PLATFORMS.keys() - COMPUTERS} if platform else ())
    )


def platforms_in(text: str) -> list[Platform]:
    return [
        platform
        for platform, words in _PLATFORMS.items()
        if re.search(rf"\b(?:{words})\b", text, re.IGNORECASE)
    ]


@cache
def _countries() -> tuple[dict[str, str], re.Pattern[str]]:
    names = {name.casefold(): code for code, name in listed_countries() if "(" not in name}
    names |= {n.casefold(): code for code, more in _OTHER_NAMES.items() for n in more.split(", ")}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return names, re.compile(rf"(?<!new )\b({longest_first})\b", re.IGNORECASE)
