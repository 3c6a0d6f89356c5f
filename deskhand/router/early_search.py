"""Searches for a question in the person's own words, while the model is still reading it."""

from concurrent.futures import Future
from dataclasses import dataclass

from deskhand.domain.calls import AnswerQuestion, SearchEarly
from deskhand.domain.knowledge import Passage
from deskhand.runtime import events, remote
from deskhand.text.plain import one_line


@dataclass(frozen=True)
class EarlySearch:
    searched: SearchEarly
    passages: Future[list[Passage]]

    @classmethod
    def begin(cls, search: SearchEarly) -> "EarlySearch":
        return cls(search, events.beside(lambda: remote.call(search)))

    def found_for(self, asked: AnswerQuestion) -> tuple[Passage, ...] | None:
        """None unless it is the same search.

        It waits in either case, or a second call could start a second, cold instance.
        """
        self.passages.exception()
        searched = self.searched
        same_reader = (searched.principals, searched.profile) == (asked.principals, asked.profile)
        same_words = not asked.topic and _plain(searched.question) == _plain(asked.question)
        return tuple(self.passages.result()) if same_reader and same_words else None


def _plain(question: str) -> str:
    return one_line(question).casefold()
