"""How long somebody wants something for, read from English. It only fills in a read-back."""

import re
from datetime import date, datetime, timedelta

from dateutil import parser
from dateutil.relativedelta import FR, relativedelta

from deskhand.domain.forms import Period
from deskhand.text.plain import one_line

_HOURS: dict[str, float] = {"min": 1 / 60, "minute": 1 / 60, "h": 1, "hr": 1, "hour": 1, "day": 24}
_HOURS |= {"wk": 168, "week": 168, "fortnight": 336, "month": 720, "year": 8760}
COUNTING = "one two three four five six seven eight nine ten eleven twelve"
_AMOUNTS = {word: float(number) for number, word in enumerate(COUNTING.split(), start=1)}
_AMOUNTS |= {"a": 1, "an": 1, "another": 1, "half a": 0.5, "half an": 0.5, "a couple of": 2}

_AMOUNT = "|".join([r"\d{1,6}(?:\.\d{1,2})?", *sorted(_AMOUNTS, key=len, reverse=True)])
_SOME_UNIT = r"(?:minute|hour|day|week|weekend|month|quarter|year|sprint)s?"
# "A year of sales data", "the month end close" and "day to day" describe the work, not the access.
_OF_THE_WORK = r"(?![\w'’-]| of (?!(?:\w+ )?access)| end\b| to day| old| ago)"
_LENGTH = rf"\b(?P<amount>{_AMOUNT})(?: more| extra)?(?:[ -]|(?<=\d))(?P<unit>{'|'.join(_HOURS)})s?"
_LIMITING = (
    r"(?:^|[,;(] ?|\b(?:for|by|just|only|next|make it|another|like|about|around) "
    r"|\b(?=another |\w+ more ))"
)
_LENGTHS = re.compile(rf"{_LIMITING}{_LENGTH}{_OF_THE_WORK}(?! and a half)")
_ANY_LENGTH = re.compile(rf"{_LENGTH}{_OF_THE_WORK}(?! and a half)")
_AS_ADJECTIVE = re.compile(rf"{_LENGTH}(?= access| trial| of access)")
_NEAR = r"today|tonight|tomorrow|this (?:morning|afternoon|evening|week|month)|the day"
_ONE_DAY = re.compile(rf"\b(?:(?:just|only|for) )+({_NEAR}){_OF_THE_WORK}|\b({_NEAR}) only\b")
_UNTIL = re.compile(
    r"\b(?:un)?till?\b|\bthr(?:ough|u)\b|\bend(?:s|ing| date)\b(?: on| is)?"
    r"|\b(?:(?:should|must|can|will|to) (?:end|expire)|expires)\b(?! of)(?: on| at| by)?"
    r"|\b(?:runs?|lasts?) to\b"
    r"|\b(?:from|extend\w*)\b.{0,40}?\bto\b"
)
_VAGUE = re.compile(
    rf"\b(?:un)?till?\b|\b(?:for|just|only)(?: (?!to\b)[\w-]+){{0,3}}? "
    rf"{_SOME_UNIT}{_OF_THE_WORK}(?<!to day)"
    r"|\b(?:temporar(?:y|ily)|short[ -]term|briefly|for a (?:short |little )?(?:while|bit))\b"
)
_NO_END = re.compile(r"\b(?:permanent(?:ly)?|for ?ever|for good|indefinitely|no end|ongoing)\b")
_DAY_WORDS = 5
_MONTH = "|".join(name.lower() for names in parser.parserinfo.MONTHS for name in names[::-1])
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri)(?:day)?|saturday|sunday"
_NTH, _TO = r"\d{1,2}(?:st|nd|rd|th)?", r" ?(?:-|–|to|until|till|and) ?(?:the )?"
_RANGE = re.compile(rf"\b({_NTH}){_TO}({_NTH}) (?:of )?({_MONTH})\b")
_RANGE_AFTER_MONTH = re.compile(
    rf"(?<!\d )(?<!\d[a-z]{{2}} )\b({_MONTH}) ({_NTH}){_TO}({_NTH})\b(?! (?:{_MONTH}))"
)
_BARE_RANGE = re.compile(
    rf"(?<![\w/.:-])(\d{{1,2}}) ?(?:-|–|to|until|till) ?(\d{{1,2}})(?![\w/:-]|\.\d| {_SOME_UNIT})"
)
_A_MONTH = re.compile(rf"\b(?:next month|(?!may)(?:{_MONTH}))\b")
_A_DAY = re.compile(
    rf"\b(?:(?:(?:{_WEEKDAY}),? (?:the )?)?(?:(?P<day>\d{{4}}-\d\d-\d\d"
    rf"|(?:{_NTH} ?(?:of )?(?:{_MONTH})|(?:{_MONTH}) {_NTH})(?:,? \d{{4}})?"
    r"|\d{1,2}(?:st|nd|rd|th))"
    rf"|(?P<numeric>\d{{1,2}}/\d{{1,2}}(?:/\d{{4}})?|\d{{1,2}}\.\d{{1,2}}\.\d{{4}}))"
    rf"|today|tomorrow|(?P<next>next )?(?P<weekday>{_WEEKDAY}))\b"
)


def period_in(text: str, now: datetime, *, asked: bool = False) -> Period | None:
    """None if they set no limit. `asked`: the text answers "how long?"."""
    words = one_line(text.casefold())
    after = [words[found.end() :] for found in _UNTIL.finditer(words)] + [words] * asked
    after += re.findall(r"\bend of .*", words) * asked
    if day := next(filter(None, (_day_at_start(rest, now) for rest in after)), None):
        return day
    if asked and len(named := days_in(words, now)) == 1:
        return named[0]
    lengths = list(_ANY_LENGTH.finditer(words)) if asked and "and a half" not in words else []
    only = lengths[0] if len(lengths) == 1 else None
    if length := _LENGTHS.search(words) or _AS_ADJECTIVE.search(words) or only:
        amount = _AMOUNTS.get(length["amount"]) or float(length["amount"])
        return timedelta(hours=amount * _HOURS[length["unit"]])
    if near := _ONE_DAY.search(words):
        return _day_at_start(near[1] or near[2], now)
    if _VAGUE.search(words):
        return "unclear"
    return "no_end" if _NO_END.search(words) else "unclear" if asked else None


def days_in(text: str, now: datetime, around: date | None = None) -> list[date]:
    """Each day that it names, in order. A later one follows on from the one before, and a first
    one with no month is in the month or the week of `around`."""
    words = _RANGE.sub(r"\1 \3 to \2 \3", one_line(text.casefold()))
    words = _RANGE_AFTER_MONTH.sub(r"\1 \2 to \1 \3", words)
    if around:  # "3 to 5" can be days only where days are being talked about
        words = _BARE_RANGE.sub(r"\1th to \2th", words)
    month = month_in(words, now) or around
    days: list[date] = []
    for found in _A_DAY.finditer(words):
        near = found[0] in ("today", "tomorrow") or not days
        start = now.date() if near else days[-1]
        if month and not days and re.fullmatch(_NTH, found["day"] or ""):
            start = max(start, month.replace(day=1))
        elif around and not days and found["weekday"] and not found["next"]:
            start = max(start, around - timedelta(around.weekday()))
        if found["numeric"]:
            day = _only_reading(found["numeric"], start)
        elif found[0] in ("today", "tomorrow"):
            day = _day_at_start(found[0], now)
        else:
            day = _parsed(found["day"] or found["weekday"], start + timedelta(bool(found["next"])))
        if not day:
            break  # or the next one would be taken for it
        days.append(day)
    return days


def month_in(text: str, now: datetime) -> date | None:
    """The first day of the month that it names apart from any day."""
    first = now.date().replace(day=1)
    if not (named := _A_MONTH.findall(without_days(text))):
        return None
    if named[-1] == "next month":
        return first + relativedelta(months=1)
    return _parsed(f"1 {named[-1]}", first)


def without_days(text: str) -> str:
    return _A_DAY.sub("then", _RANGE.sub("then", _RANGE_AFTER_MONTH.sub("then", text.casefold())))


def _only_reading(numbers: str, start: date) -> date | None:
    """25/12 can be read in one way, and 03/04 in two."""
    default = datetime.combine(start, datetime.min.time())
    try:
        [day] = {
            parser.parse(numbers, default=default, dayfirst=each).date() for each in (True, False)
        }
    except (ValueError, OverflowError):
        return None
    return day + relativedelta(years=1) if day < start and numbers.count("/") == 1 else day


def tells_only_when(text: str) -> bool:
    """When or how often something was done, as in "twice this morning" and "two days ago"."""
    said = set(re.findall(r"[a-z]+", text.casefold()))
    past = {"once", "twice", "times", "already", "ago", "yesterday", "earlier", "morning"}
    rest = said - past - {"this", "of", "few", "couple", "just", "today", *COUNTING.split()}
    return not said.isdisjoint(past) and all(map(is_about_time, rest))


def is_about_time(word: str) -> bool:
    calendar = parser.parserinfo()
    named = calendar.weekday(word) is not None or calendar.month(word) is not None
    return (
        named
        or word in _AMOUNTS
        or bool(
            re.fullmatch(
                rf"{_NEAR}|{_SOME_UNIT}|(?:un)?till?|start\w*|next|only|morning|afternoon", word
            )
        )
    )


def _day_at_start(text: str, now: datetime) -> date | None:
    lead = re.match(r"\W*(?:((?:the )?end of )(?:the |this )?|this )?", text)
    assert lead
    today, ends, text = now.date(), lead[1], text[lead.end() :]
    named = {
        "today|tonight|morning|afternoon|evening|(?:the )?day": today,
        "tomorrow": today + timedelta(1),
        "week": today + relativedelta(weekday=FR),
        "month": today + relativedelta(day=31),
        "year": today + relativedelta(month=12, day=31),
    }
    for pattern, day in named.items():
        if re.match(rf"(?:{pattern})\b", text):
            return day
    if ends and (month := re.match(rf"next month\b|({_MONTH})\b(?! \d{{1,2}}(?!\d))", text)):
        first = _parsed(f"1 {month[1]}", today.replace(day=1)) if month[1] else None
        return (first or today + relativedelta(months=1)) + relativedelta(day=31)
    if ends and text.startswith("next week"):
        return today + relativedelta(days=7 - today.weekday(), weekday=FR)
    words = re.findall(r"[\w/-]+", text.removeprefix("the "))[:_DAY_WORDS]
    for size in range(len(words), 0, -1):
        if parsed := _parsed(" ".join(words[:size]), today):
            return parsed
    return None


def _parsed(words: str, today: date) -> date | None:
    """A day that can be read in only one way: not 03/04, not "March", and not "3 days"."""
    if words.isdigit() or "/" in words or re.search(r"\d ?(?:[ap]m|h|m|hours?|minutes?)\b", words):
        return None
    start = datetime.combine(today, datetime.min.time())
    try:
        day = parser.parse(words, default=start, ignoretz=True).date()
    except (ValueError, OverflowError):
        return None
    if not re.search(r"\d", words):
        return day if parser.parserinfo().weekday(words) is not None else None
    if day < today and not re.search(r"\d{4}", words):
        day += relativedelta(years=1) if re.search(r"[a-z]{3}", words) else relativedelta(months=1)
    return day
