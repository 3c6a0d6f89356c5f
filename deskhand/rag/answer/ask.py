"""The part of a message that asks, without the greeting and the story around it."""

from dataclasses import dataclass

from deskhand.engines.local import grammar
from deskhand.rag.index.text import content_words

_STANDS_ALONE = 2  # words with a meaning: "what is the allowance?" leaves its subject to the story


@dataclass(frozen=True)
class Ask:
    clauses: tuple[str, ...]  # each thing that is asked
    text: str  # all of them, with as much of the story as they need to make sense
    has_story: bool  # the message holds more besides them than a greeting


def ask_in(message: str) -> Ask:
    told: list[str] = []
    asked: list[str] = []
    afterthought = False
    for sentence in grammar.sentences(message):
        asking = False
        for clause in grammar.clauses(sentence):
            if question := _question_in(clause):
                asked.append(question)
                asking = True
            elif asking:  # the rest of its sentence narrows it
                asked[-1] += clause.joint + clause.text
            elif grammar.is_condition(clause.text) or clause.text.endswith("?"):
                asked.append(clause.text)
            elif asked:
                afterthought = True
            else:
                told.append(clause.text)
    text = " ".join(asked)
    if len(content_words(text)) < _STANDS_ALONE:
        text = message
    elif grammar.points_back(asked[0]):
        text = " ".join(told + asked)
    story = afterthought or not all(map(grammar.is_phrase, told))
    return Ask(tuple(asked) or (message,), text, story)


def _question_in(clause: grammar.Clause) -> str:
    if grammar.is_question(clause.text):
        return "" if grammar.goes_on(clause) else grammar.without_opening(clause.text)
    rest = clause.text.split(maxsplit=1)[-1]  # a greeting may run into it with no comma
    opens = grammar.is_question(rest) and grammar.is_open_question(rest)
    return rest if opens and not grammar.goes_on(grammar.Clause(rest, joint=",")) else ""
