"""What the Slack and Teams channels have in common."""

from collections.abc import Callable, Mapping

from deskhand.config.chat import ChatSettings
from deskhand.connectors.checking import check
from deskhand.domain.base import Check
from deskhand.domain.errors import DeskhandError, RefusedError
from deskhand.domain.replies import Image, Reply
from deskhand.runtime import events

type TextByKey = Callable[[str], str]  # one of the company's fixed texts, by its key

MAX_DOWNLOAD_BYTES = 10_000_000


def refused(reason: str) -> RefusedError:
    """The person is told only that they are not allowed, so the log says why."""
    events.emit("CHAT_ACCOUNT_REFUSED", reason=reason)
    return RefusedError(reason)


def admitted(email: str, settings: ChatSettings) -> str:
    if not settings.allows(email := email.lower()):
        raise refused("This person is not among the help desk's allowed users.")
    return email


def show_images(
    reply: Reply, images: Mapping[str, bytes], show: Callable[[Image, bytes], object]
) -> None:
    """Never raises: the text is posted by now, and a retry would post it again."""
    for image in reply.images:
        if content := images.get(image.name):
            try:
                show(image, content)
            except DeskhandError as error:
                events.emit("IMAGE_NOT_SHOWN", page=image.page, reason=str(error))


def allowed_users_check(service: str, settings: ChatSettings) -> Check:
    def probe() -> str:
        if not settings.allowed_users:
            raise RefusedError("The list is empty, so nobody gets in.")
        return ", ".join(settings.allowed_users)

    fix = 'Set allowed_users to addresses, to "@your-domain", or to "*" for all your staff.'
    return check(f"{service} allowed users", probe, fix)
