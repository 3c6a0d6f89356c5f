"""Chooses a ticket's team, on either engine, and only where that is sure."""

import re
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from deskhand.config.queues import LEARNED_FILE
from deskhand.config.schema import Config
from deskhand.domain.base import Check
from deskhand.domain.errors import InputError, UnavailableError
from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Classifier, Embed, classifier_for
from deskhand.engines.local.queue_model import (
    EMBEDDED_CHARACTERS,
    READ_CHARACTERS,
    Floats32,
    QueueModel,
    first_line,
    opening_of,
)
from deskhand.runtime import aws
from deskhand.runtime.environment import variable

_HR_SCORE = 0.5
# Cosines with a description's nearest phrase: what fits clearly, and its lead over other teams.
_FITS, _LEAD = 0.45, 0.12
_NAMED_BONUS = 0.2  # for a text that holds all of a phrase's words


class QueueChooser:
    def __init__(self, config: Config, embed: Embed) -> None:
        self._config, self._embed = config, embed

    def choose(self, text: str, suggested: str = "") -> str:
        """`suggested` is a model's reading of the descriptions."""
        teams, is_for_hr = self._config.own_queues, self._config.is_for_hr
        text, suggested = text[:READ_CHARACTERS], suggested if suggested in teams else ""
        learned, known = "", set[str]()
        with suppress(InputError, UnavailableError):  # doctor reports it
            if model := self._model:
                [vector] = self._embed([opening_of(text)])
                learned, known = model.team_for(text, vector), set(model.teams)
        # Their first message says what it is about, and answers to questions can drown that.
        views = list({view[:EMBEDDED_CHARACTERS] for view in (text, first_line(text))})
        # A history that is all IT's would claim HR's work for the help desk.
        if is_for_hr(suggested) or (not suggested and self._is_hr_work(views)):
            fits = {name: fit for name, fit in self._fits(views).items() if is_for_hr(name)}
            best = suggested or max(fits, key=fits.__getitem__)
            return learned if learned in fits else best
        if suggested and suggested not in known:  # the team is newer than the history
            return suggested
        if learned in (*teams, "general"):
            return learned
        described = suggested or self._described(views)
        return described if suggested or described not in known else ""

    def load(self) -> None:
        with suppress(InputError, UnavailableError):  # doctor reports it
            _ = self._hr_work, self._phrases, self._model

    def checks(self) -> list[Check]:
        name = "Learned queues"
        try:
            model = self._model
        except (InputError, UnavailableError) as error:
            fix = "Run `deskhand queues learn` again, then publish."
            return [Check(name=name, result="failed", detail=str(error), fix=fix)]
        if model and not set(model.teams) & (set(self._config.own_queues) - {"general"}):
            detail = "None of the teams that were learned is among the company's queues."
            fix = "Add a [queues.NAME] for each, as `deskhand queues learn` shows."
            return [Check(name=name, result="warning", detail=detail, fix=fix)]
        return [Check(name=name, result="ok", detail=model.measured)] if model else []

    def _is_hr_work(self, views: list[str]) -> bool:
        return bool(self._hr_work.scores(views)[:, 0].max() >= _HR_SCORE)

    def _described(self, views: list[str]) -> str:
        fits = self._fits(views)
        # "The payroll site is down" shares HR's words, and is not HR's work.
        ordinary = [name for name in fits if not self._config.is_for_hr(name)]
        if not (best := max(ordinary, key=fits.__getitem__, default="")):
            return ""
        rival = max((fit for name, fit in fits.items() if name != best), default=0)
        return best if fits[best] >= max(_FITS, rival + _LEAD) else ""

    def _fits(self, views: list[str]) -> dict[str, float]:
        words, vectors = _words(" ".join(views)), self._embed(views)
        return {
            name: max(
                float((vectors @ row).max()) + _NAMED_BONUS * bool(own and own <= words)
                for own, row in phrases
            )
            for name, phrases in self._phrases.items()
        }

    @cached_property
    def _phrases(self) -> dict[str, list[tuple[set[str], Floats32]]]:
        """A description is mostly a list, and a ticket is about one thing on it."""
        found = {}
        for name, queue in self._config.own_queues.items():
            parts = re.split(r"[,;:\n]|\.\s| and | or ", queue.description)
            texts = [queue.description, *filter(str.strip, parts)]
            found[name] = list(zip(map(_words, texts), self._embed(texts), strict=True))
        return found

    @cached_property
    def _hr_work(self) -> Classifier:
        examples = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
        return classifier_for([examples["hr"], examples["other"]], self._embed)

    @cached_property
    def _model(self) -> QueueModel | None:
        if not (learned := self._config.learned_queues):
            return None
        try:
            if learned.file:
                return QueueModel.from_bytes(learned.file.read_bytes())
            s3, bucket = aws.client("s3"), variable("DESKHAND_BUCKET")
            return QueueModel.from_bytes(
                s3.get_object(Bucket=bucket, Key=learned.key)["Body"].read()
            )
        except (OSError, BotoCoreError, ClientError) as error:
            raise UnavailableError(f"{LEARNED_FILE} cannot be read: {error}") from error


def _words(text: str) -> set[str]:
    return set(grammar.content_words(text.replace("-", "")))  # Wi-Fi is also written wifi
