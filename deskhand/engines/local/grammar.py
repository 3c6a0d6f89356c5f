"""The shape of an English sentence. The words here are grammar's own; none names a topic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from deskhand.engines.local.spelling import words

_WH = "what|whats|when|whens|where|wheres|which|who|whos|whom|whose|why|how|hows"
_AUXILIARY = "am|is|are|was|were|do|does|did|can|could|may|might|must|shall|should|will|would"
_NEGATED = "not|no|never|cant|cannot|dont|doesnt|didnt|wont|isnt|arent|wasnt|havent|hasnt"
_SPEAKER = "i|im|ive|id|ill|we"
_SUBJECT = f"{_SPEAKER}|you|he|she|they|it|its|there"
_DETERMINER = "a|an|the|my|our|your|his|her|their|this|that|these|those|any|some|another"
_PREPOSITION = "for|in|on|at|to|from|with|without|of|by|about|as|during|after|before|over|under"
_FILLER = (
    "and|or|but|also|plus|then|so|now|just|ok|okay|yes|yeah|oh|well|actually|hi|hey|hello"
    "|btw|anyway|meanwhile"
)
# Verbs that say nothing without an object, and other words that carry no topic.
_LIGHT = (
    "be|been|have|has|had|get|need|want|go|take|ask|apply|tell|explain|mean|use|find"
    "|me|us|them|one|up|more|anymore|else|too|instead|again|if|please|pls|anyone|someone"
)
_FUNCTION_WORDS = frozenset(
    word
    for kind in (_WH, _AUXILIARY, _NEGATED, _SUBJECT, _DETERMINER, _PREPOSITION, _FILLER, _LIGHT)
    for word in kind.split("|")
)

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n\s*")
_BOUNDARY = re.compile(
    r"(?:(?<=[.?!])\s|[,;]\s|\n|\s(?:[-–—&+]|and|or|nor|but|plus|because|as well as)\s"
    rf"|\salso\s(?=(?:{_SPEAKER}|{_WH}|{_AUXILIARY}|my)\b)"
    rf"|\s(?=(?:what|how|where|who) (?:{_AUXILIARY}) (?:i|we)\b))"
    r"\s*(?:(?:oh|and|but|also|plus|then|so)\b,?\s+)*",
    re.IGNORECASE,
)
_OPENING = re.compile(rf"(?:(?:{_FILLER}|(?:no )?i meant?) )*")
_POLITE = r"(?:can|cant|could|couldnt|would|will) (?:you|u|someone)|please|pls|plz"
_QUESTION = re.compile(
    rf"(?!{_POLITE}|(?:{_AUXILIARY}) not\b)"
    rf"(?:{_WH}|{_AUXILIARY}|(?:has|have) (?:{_SUBJECT}|my|the)"
    rf"|(?:(?:{_AUXILIARY})nt|cant|wont) (?:i|we|there|that|this))\b"
)
_DEMAND = re.compile(
    rf"(?:{_POLITE}|(?:i )?(?:also )?(?:need|want)|(?:id|i would) (?:also )?like)\b"
    rf"|(?!(?:{_SUBJECT}|{_NEGATED}|{_PREPOSITION}|{_WH}|{_AUXILIARY}|\w+ed|\w{{3,}}ing)\b)"
    rf"\w+ (?:me\b|(?:it|{_DETERMINER})\b(?!(?: \w+)? (?:{_AUXILIARY}|{_NEGATED})\b))"
)
# "… and will not refresh" and "…, which is odd" only look like questions.
_GOES_ON = re.compile(
    rf"(?:which|who|when(?! (?:{_AUXILIARY})\b))\b"
    rf"|(?:{_AUXILIARY}) (?!(?:{_SUBJECT}|{_DETERMINER})\b)"
)
_CONDITION = re.compile(rf"(?:if|unless|in case|suppose|once|when (?:{_SUBJECT}|{_DETERMINER}))\b")
_SUPPOSITION = re.compile(rf"\b(?:if|in case) (?:{_SUBJECT}|{_DETERMINER}|someone)\b")
_VERB_SIGN = re.compile(rf"\b(?:{_SUBJECT}|{_AUXILIARY}|{_NEGATED}|has|have)\b")
_REFUSAL = re.compile(
    r"\b(?:dont|do not|didnt|did not|wont|no longer|never|not) (?:\w+ly |even )?"
    r"(?:need|needed|want|wanted|require|required|necessary|ask|asked|asking)\b"
    r"|\bno need\b|\b(?:rather|lets|prefer) (?:you )?(?:not|didnt)\b|\b(?:you|me) not to\b"
    # A bare "don't" is an order, unless a verb of state shows that "I" was left out.
    r"|(?:^|\b(?:please|pls|just|so|but) )(?:dont|do not|never)\b"
    r"(?! (?:have|know|remember|recall|see|seem|think|understand|get|mind)\b)"
)
_POINTER = re.compile(
    r"\b(?:it|its|they|them|those|these"
    rf"|(?:this|that)(?=$| (?:one|then|{_PREPOSITION}|{_AUXILIARY})\b)"
    rf")\b|^(?:\w+ ){{0,2}}(?:{_AUXILIARY}) (?:this|that)\b"
)
_EMPTY_IT = re.compile(r"\b(?:is it \w+(?<!ed)|it take) (?:to|that|if|for me)\b")
_MEASURE = re.compile(rf"^how (?:many \w+|(?!(?:{_AUXILIARY})\b)\w+)")
_COMPLEMENT = re.compile(r"\b(?:for|about|regarding|on|saying|that)\b(.*)")
_LAST_NOUN = re.compile(rf"(?:\b(?:{_DETERMINER})\s+)?(?<!\S)\S+\s*$", re.IGNORECASE)
_SHARED_SUBJECT = re.compile(
    rf"(?!(?:{_SUBJECT})\b)(?:\S+ ){{1,2}}?(?:both |(?=(?:are|were|have|not|won.?t|\w+ed)\b))",
    re.IGNORECASE,
)
_CONTINUATION = re.compile(
    r"\W*(?:(?:ok|okay|oh|thanks|thank you)\W+)*"
    r"(?P<lead>(?:(?:and|or|but|also|same for|(?:what|how) about|what(?= if))\b\W*)*)",
    re.IGNORECASE,
)
_ADDRESSING = re.compile(r"\b(?:(?:received|sent) )?(?:from|to|cc): ?\S+@\S+\s*", re.IGNORECASE)
CHANGE_OF_SUBJECT = re.compile(
    r"\b(?:also|btw|by the way|separately|meanwhile|unrelated|while (?:i have you|you['’]?re at it)"
    r"|(?:(?:an)?other|different) (?:thing|issue|problem|question))\b",
    re.I,
)
_TRAILING_TOO = re.compile(r",?\s(?:too|as well)$", re.IGNORECASE)


@dataclass(frozen=True)
class Clause:
    text: str
    joint: str  # what stands between it and the clause before
    completed: bool = False  # one of two subjects, given the verb that they share

    @property
    def is_addition(self) -> bool:
        """The writer marked it as a matter of its own."""
        marked = {"also", "plus"} & {*words(self.joint), *words(self.text)}
        turns = CHANGE_OF_SUBJECT.match(self.text) or "oh and" in self.joint
        return bool(
            marked or turns or self.completed or _TRAILING_TOO.search(self.text.rstrip(".!?"))
        )

    @property
    def is_alternative(self) -> bool:
        return words(self.joint) in (["or"], ["nor"])

    @property
    def is_coordinated(self) -> bool:
        return self.is_addition or bool(
            re.search(r"\b(?:and|n?or|well)\b|[&+]", self.joint.lower())
        )


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if words(sentence)]


def without_addressing(text: str) -> str:
    """A pasted mail's header says nothing of what it is about."""
    return _ADDRESSING.sub("", text)


def joined(first: str, second: str) -> str:
    return f"{first}{' ' if first.endswith(('.', '?', '!')) else '. '}{second}"


def clauses(text: str) -> list[Clause]:
    """The stretches between sentence ends, commas and conjunctions."""
    found: list[tuple[str, list[str]]] = []  # each clause's joint and pieces
    asking = refusing = False
    for part, joint in zip(_BOUNDARY.split(text), ["", *_BOUNDARY.findall(text)], strict=True):
        alternative = Clause(part, joint).is_alternative
        # "Are you a bot or a person?" is one question, and "don't" covers a whole list.
        if (asking and alternative) or (refusing and (alternative or _is_listed(part, joint))):
            found[-1][1].extend((joint, part))
        elif words(part):
            found.append((joint, [part]))
            asking, refusing = is_question(part), is_refusal(part)
    return [Clause("".join(pieces), joint) for joint, pieces in found]


def _is_listed(part: str, joint: str) -> bool:
    """A further object, or a further verb with no subject or "please" of its own."""
    bare_verb = is_demand(part) and not re.match(rf"(?:{_SPEAKER}|{_POLITE})\b", _plain(part))
    if words(joint) == ["and"]:
        return bare_verb or is_phrase(part)
    return joint.strip() == "," and is_phrase(part) and len(part.split()) <= 2


def _plain(text: str) -> str:
    return _OPENING.sub("", " ".join(words(without_addressing(text))), count=1)


def without_opening(text: str) -> str:
    return re.sub(rf"^(?:(?:{_FILLER})\b\W+)+", "", text, flags=re.IGNORECASE)


def content_words(text: str) -> set[str]:
    return set(words(text)) - _FUNCTION_WORDS


def is_question(text: str) -> bool:
    """Asks something. "Can you ...?" is a polite order instead."""
    return bool(_QUESTION.match(_plain(text))) and not is_condition(text)


def is_open_question(text: str) -> bool:
    """Some clause asks how, what or who, which a yes or a deed does not answer."""
    return any(
        is_question(c.text) and re.match(rf"(?:{_WH})\b", _plain(c.text)) for c in clauses(text)
    )


def holds_question(text: str) -> bool:
    """Some clause asks, or the text ends as a question does and is no polite order."""
    return any(
        (c.text.endswith("?") and not is_demand(c.text)) or (is_question(c.text) and not goes_on(c))
        for c in clauses(text)
    )


def goes_on(clause: Clause) -> bool:
    """It carries on the sentence before it, and only looks like a question."""
    joins = clause.joint.strip() and not clause.text.endswith("?")
    return bool(joins and _GOES_ON.match(_plain(clause.text)))


def is_demand(text: str) -> bool:
    """An order or a wish: "reset my password", "I need a mouse"."""
    return bool(_DEMAND.match(_plain(text)))


def holds_demand(text: str) -> bool:
    return any(is_demand(clause.text) for clause in clauses(text))


def is_wish(text: str) -> bool:
    """Says what they need or want, and not what they do not."""
    wish = rf"(?:(?:{_SPEAKER}) (?:\w+ ){{0,2}})?(?:need|want|would like)\b|(?:{_POLITE})\b"
    return bool(re.match(wish, _plain(text))) and not is_refusal(text)


def tells_a_purpose(text: str) -> bool:
    """What they have to do themselves: "need to post the invoices"."""
    return bool(
        re.match(rf"(?:(?:{_SPEAKER}) )?(?:need|have) to (?!(?:be|get|have)\b)", _plain(text))
    )


def with_its_joint(part: str, text: str) -> str:
    """Otherwise the part before it would end in "and also"."""
    joint = re.search(rf"(?:\b(?:oh|and|but|also|plus)\b,? )+{re.escape(part)}", text, re.I)
    return joint[0] if joint else part


def asks_just_for(text: str, names: Sequence[str]) -> bool:
    """True of "can I get Jira too?", and false of "I need Jira notifications turned off"."""
    named = "|".join(re.escape(" ".join(words(name))) for name in names)
    verb = r"(?:get|have|need|want|like|request|(?:give|grant)(?: \w+){1,2})"
    end = r"(?: licen[cs]e| access)?(?: too| as well| please| pls)?(?:$| (?:for|to)\b)"
    whole = rf"\b{verb} (?:an? |access to )?(?:{named}){end}"
    asking = (
        c.text
        for c in clauses(text)
        if is_demand(c.text) or asks_to_have(c.text) or _states_a_need(c.text)
    )
    return any(re.search(whole, _plain(clause)) for clause in asking)


def _states_a_need(text: str) -> bool:
    """True of "my lead says I need it", and false of "do I need it?" and "if I need it"."""
    told = not (is_question(text) or is_condition(text))
    return told and bool(re.search(r"\bi need\b", _plain(text)))


def asks_what_to_do(text: str) -> bool:
    return bool(re.search(r"\b(?:should|shall|must|do) (?:i|we)\b", _plain(text)))


def asks_if_done(text: str) -> bool:
    return bool(re.search(r"\b(?:have|did) you\b[^.?]*\?", text, re.IGNORECASE))


def still_wants(text: str) -> bool:
    return bool(re.search(r"\b(?:still|do) (?:need|want)\b", _plain(text)))


def asks_to_have(text: str) -> bool:
    """A wish in the form of a question: "can I get a spare?"."""
    verb = rf"(?:get(?! (?:{_PREPOSITION})\b)|have|borrow|order)"
    return bool(re.match(rf"(?:can|could|may) (?:i|we) (?:\w+ )?{verb}\b", _plain(text)))


def opens_with_and(text: str) -> bool:
    return bool(re.match(r"(?:(?:oh|ok|yes) )?and\b", " ".join(words(text))))


def opens_with_no(text: str) -> bool:
    return bool(re.match(rf"(?:no|nope|not (?:{_DETERMINER}))\b", " ".join(words(text))))


def is_about_a_third_person(text: str) -> bool:
    return bool(re.match(r"(?:he|she|they)(?:ll|s|d)?\b", _plain(text)))


def mentions_somebody(text: str) -> bool:
    return bool(re.search(r"\b(?:he|she|him|her|his)\b", _plain(text)))


def is_for_third_person(text: str) -> bool:
    return bool(re.search(r"\bfor (?:her|him|them)\b|\bnot (?:for )?me\b", _plain(text)))


def tells_a_start(text: str) -> bool:
    return bool(re.search(r"\b(?:from|since|start\w*|begin\w*|by|before|on)\b", _plain(text)))


def is_statement(text: str) -> bool:
    return not (is_question(text) or is_demand(text))


def is_about_the_speaker(text: str) -> bool:
    return bool(re.match(rf"(?:{_SPEAKER})\b", _plain(text)))


def is_the_speaker(text: str) -> bool:
    """The answer to "who?" is whoever gives it: "I'm her manager", "that would be me"."""
    return bool(
        re.search(
            r"^(?:im|i am)(?: (?:his|her|their|the)\b|$)|\b(?:be|thats|its) me$", _plain(text)
        )
    )


def tells_of_oneself(text: str) -> bool:
    return not is_question(text) and not {*_SPEAKER.split("|"), "me", "my"}.isdisjoint(words(text))


def is_condition(text: str) -> bool:
    return bool(_CONDITION.match(_plain(text)))


def is_hypothetical(text: str) -> bool:
    """Asks about a case that has not happened: "Who do I call if I lose my badge?"."""
    return bool(_SUPPOSITION.search(_plain(text))) and any(
        is_question(clause.text) for clause in clauses(text)
    )


def is_phrase(text: str) -> bool:
    """Has no sign of a subject or a verb: "password resets", "for contractors"."""
    return is_statement(text) and not _VERB_SIGN.search(_plain(text))


def is_modifier(text: str) -> bool:
    """Can be added to the end of a sentence: "for contractors", "if I work part time"."""
    return is_condition(text) or bool(re.match(rf"(?:{_PREPOSITION})\b", _plain(text)))


def is_refusal(text: str) -> bool:
    """Says what not to do ("don't open a ticket"), as opposed to what does not work."""
    return bool(_REFUSAL.search(_plain(text)))


def refuses_something_named(text: str) -> bool:
    """True of "don't open a ticket", and false of "I don't need it any more"."""
    return bool(refused_in(text))


def refused_in(text: str) -> set[str]:
    plain = _plain(text)
    refusal = _REFUSAL.search(plain)
    return content_words(plain[refusal.end() :]) if refusal else set()


def points_back(text: str) -> bool:
    """Has a pronoun that stands for something said elsewhere, unlike "is it OK to ..."."""
    return bool(_POINTER.search(_EMPTY_IT.sub("", _plain(_without_it_department(text)))))


def _without_it_department(text: str) -> str:
    return re.sub(r"\bIT\b", "support", text)


def lacks_subject(text: str) -> bool:
    """Goes on about the subject before it: "... and won't start"."""
    verb = rf"(?:{_AUXILIARY}|{_NEGATED}|keeps)\b"
    return bool(re.match(rf"{verb}|\w+(?:s|ed|ing) (?!{verb}|ha(?:s|ve) |\w+s\b)", _plain(text)))


def lacks_object(text: str) -> bool:
    """Ends in a stand-in for a thing: "can I get a new one?"."""
    return bool(re.search(r"\b(?:an?|another|new) (?:\w+ )?one\b", _plain(text)))


def lacks_topic(text: str) -> bool:
    """Nothing but a light verb or a measure: "how do I apply?", "how many days?"."""
    return not content_words(_MEASURE.sub("", _plain(_without_it_department(text))))


def names_its_subject(text: str) -> bool:
    """True of "open a ticket for my printer", and false of "open a ticket for it"."""
    complement = _COMPLEMENT.search(_plain(text))
    return bool(complement and content_words(complement[1]) and not points_back(complement[1]))


def with_object(clause: str, phrase: str) -> str:
    """Swaps the object: "I can't open the wiki" and "Jira" give "I can't open Jira"."""
    return _LAST_NOUN.sub("", clause, count=1) + phrase


def with_predicate(phrase: str, clause: Clause) -> str:
    """Shares the verb: "Jira" and "the VPN stopped" give "Jira stopped". Otherwise ""."""
    named = is_phrase(phrase) and 0 < len(content_words(phrase)) <= len(phrase.split()) <= 2
    subject = _SHARED_SUBJECT.match(clause.text)
    if not (named and subject and words(clause.joint) == ["and"]):
        return ""
    return f"{phrase} {clause.text[subject.end() :]}"


def continuation(text: str) -> str:
    """What an elliptical message adds ("and for contractors?" adds "for contractors"), or ""."""
    opening = _CONTINUATION.match(text)
    if not opening or len(sentences(rest := text[opening.end() :].rstrip(" ?.!"))) != 1:
        return ""
    rest, has_too = _TRAILING_TOO.subn("", rest)
    marked = bool(opening["lead"] or has_too)
    if is_modifier(rest):
        complete = any(not is_statement(clause.text) for clause in clauses(rest))
        return rest if not complete and (marked or text.endswith("?")) else ""
    return rest if marked and is_phrase(rest) else ""
