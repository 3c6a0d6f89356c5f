"""The `Model` port on Claude: providers in order, inside one time limit for each job."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from deskhand.config.schema import Config
from deskhand.domain.base import Check
from deskhand.domain.decisions import (
    ErrorShown,
    Intent,
    Justification,
    Plan,
    Request,
    RouterDecision,
    Screenshots,
    ToolSpec,
    ToolTask,
    Unrouted,
)
from deskhand.domain.errors import ModelRefusedError, UnavailableError
from deskhand.domain.knowledge import Draft, Inquiry, Passage
from deskhand.engines import prices
from deskhand.engines.claude.answering import Answering, worth_reading
from deskhand.engines.claude.judging import Judging
from deskhand.engines.claude.planning import Planning
from deskhand.engines.claude.provider import Provider
from deskhand.engines.claude.routing import Routing
from deskhand.engines.claude.screenshots import ReadingScreenshots
from deskhand.engines.claude.wire import Prompt, ProviderError
from deskhand.runtime import events

_KEPT_FOR_FALLBACK = 1.5  # seconds of the request's deadline, for the local engine and the reply
_TOO_SHORT = 0.1  # seconds in which no model answers
_SHARE = 0.6  # of the time left, for a provider that has another behind it
_CHECK_SECONDS = 30  # long enough to tell a slow model from a broken one
_UNFINISHED = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "schema_enforcement_failed": "schema not met",
}


class Claude:
    reads_images = True

    def __init__(
        self,
        config: Config,
        intents: Sequence[Intent],
        on_cost: Callable[[float], None],
    ) -> None:
        self._config, self._settings, self._company = config, config.model, config.company.name
        self._intents = tuple(intents)
        self._on_cost = on_cost
        self._providers = [Provider(each) for each in config.model.providers]

    def classify(self, message: Unrouted) -> RouterDecision:
        return self._ask(Routing(self._config, self._intents, message))

    def answer(self, inquiry: Inquiry, passages: Sequence[Passage]) -> Draft:
        shown = worth_reading(passages)
        return self._ask(Answering(self._company, inquiry, shown)) if shown else Draft()

    def plan(self, task: ToolTask) -> Plan:
        return self._ask(Planning(self._company, task)) if task.tools else Plan()

    def judge(self, justification: Justification) -> bool:
        return self._ask(Judging(self._company, justification))

    def read_screenshots(self, screenshots: Screenshots) -> ErrorShown:
        return self._ask(ReadingScreenshots(self._company, screenshots))

    def load_sdk(self) -> None:
        for provider in self._providers:
            provider.load_sdk()

    def keep_schema_compiled(self) -> None:
        """A provider forgets a schema after a day, and compiling it outlasts a message's wait."""
        prompt = Routing(self._config, self._intents, Unrouted(text="Hello"))

        def use(provider: Provider) -> None:
            with suppress(ProviderError, ModelRefusedError):  # already logged
                self._call(provider, prompt, _CHECK_SECONDS)

        events.in_parallel(use, (p for p in self._providers if p.settings.structured_output))

    def checks(self) -> list[Check]:
        """Makes one small request of each job to each provider. No tool is run."""
        question = "When is the help desk open?"
        hours = Passage(id="1", version="1", path="hours", title="Hours", text="It is always open.")
        tool = ToolSpec(name="opening_hours", description="Get the opening hours.", input_schema={})
        task = ToolTask(requests=(Request(route="action", text=question),), tools=(tool,))
        prompts: list[Prompt[Any]] = [
            Routing(self._config, self._intents, Unrouted(text=question)),
            Answering(self._company, Inquiry(question=question), [hours]),
            Planning(self._company, task),
        ]
        return [self._check(provider, prompt) for provider in self._providers for prompt in prompts]

    def _ask[T](self, prompt: Prompt[T]) -> T:
        waiting = [provider for provider in self._providers if not provider.breaker.tripped]
        if waiting:
            self.load_sdk()
        allowed = self._settings.seconds_for(prompt.job)
        ends = time.monotonic() + min(allowed, events.seconds_left() - _KEPT_FOR_FALLBACK)
        retried = False
        while waiting and (left := ends - time.monotonic()) > _TOO_SHORT:
            provider = waiting.pop(0)
            try:
                result = self._call(provider, prompt, left * _SHARE if waiting else left)
            except ProviderError as error:
                pause = error.retry_after
                # The next provider is the better retry, so only the last gets a second try.
                if waiting or retried or pause is None or pause > (ends - time.monotonic()) / 2:
                    provider.breaker.failed()
                else:
                    time.sleep(pause)
                    waiting, retried = [provider], True
            else:
                provider.breaker.succeeded()
                return result
        raise UnavailableError("No model provider is answering.")

    def _call[T](self, provider: Provider, prompt: Prompt[T], seconds: float) -> T:
        settings = provider.settings
        model = settings.model_for(prompt.job)
        began = time.monotonic()

        def report(name: str, **fields: Any) -> None:
            ms = round((time.monotonic() - began) * 1000)
            events.emit(name, job=prompt.job, provider=settings.kind, model=model, ms=ms, **fields)

        try:
            completion = provider.complete(prompt.job, prompt.request(settings), seconds)
            tokens = completion.usage.tokens
            cost = prices.cost_usd(settings, model, tokens)
            report("MODEL_CALL", **asdict(tokens), cost_usd=cost)
            self._on_cost(cost)  # a reply that we discard is billed too
            if completion.stop_reason == "refusal":
                report("MODEL_FAILED", reason="refusal")
                raise ModelRefusedError("The model declined this request.")
            if completion.stop_reason not in ("end_turn", "tool_use"):
                raise ProviderError(_UNFINISHED.get(completion.stop_reason or "", "unfinished"))
            return prompt.read(completion, settings)
        except ProviderError as error:
            report("MODEL_FAILED", reason=str(error))
            raise

    def _check(self, provider: Provider, prompt: Prompt[Any]) -> Check:
        model = provider.settings.model_for(prompt.job)
        name = (
            f"Model {self._providers.index(provider) + 1} ({provider.settings.kind}): {prompt.job}"
        )
        allowed = self._settings.seconds_for(prompt.job)
        provider.load_sdk()
        began = time.monotonic()
        try:
            result = self._call(provider, prompt, max(allowed, _CHECK_SECONDS))
        except (ProviderError, ModelRefusedError) as error:
            fix = getattr(error, "fix", "") or "Choose a more capable model for this job."
            return Check(name=name, result="failed", detail=f"{model}: {error}", fix=fix)
        took = time.monotonic() - began
        detail, fix = f"{model} answered in {took:.1f} s", ""
        if result == Draft():
            detail += ", but cited nothing"
            fix = "Set citations = false, or choose a more capable model."
        elif result == Plan():
            detail += ", but called no tool"
            fix = "Choose a model that can call tools."
        elif took > allowed:
            detail += f", but the job has {allowed:g} s"
            fix = f"Check again, since a first request is slower, or raise {prompt.job}_seconds."
        elif prices.known_price(provider.settings, model) is None:
            detail += ", but its price is unknown"
            fix = "Set the provider's price, so that the daily budget counts it correctly."
        return Check(name=name, result="warning" if fix else "ok", detail=detail, fix=fix)
