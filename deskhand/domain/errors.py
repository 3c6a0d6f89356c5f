"""Errors, split by what the caller should do next. Every message is fit to show."""


class DeskhandError(Exception):
    """Anything that we can explain to a person."""


class InputError(DeskhandError):
    """A file, setting or argument is wrong. The message names it."""


class RefusedError(DeskhandError):
    """The other side said no and changed nothing. Trying again will not help."""


class UnknownGroupError(RefusedError):
    """The directory was read, and has no group of this name."""


class UnavailableError(DeskhandError):
    """The other side could not be used and changed nothing. Trying again may help."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OutcomeUnknownError(DeskhandError):
    """A write was sent and no clear answer came back. It must not be repeated blindly."""


class ModelRefusedError(DeskhandError):
    """The model declined the request, so a person takes it."""
