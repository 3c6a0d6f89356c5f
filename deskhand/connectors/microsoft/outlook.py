"""Mail from an Exchange Online mailbox."""

from deskhand.config.connectors import MailSettings, MicrosoftSettings
from deskhand.connectors.checking import FindingError, after_sign_in, check
from deskhand.connectors.microsoft.graph import Graph, grant
from deskhand.domain.base import Check
from deskhand.text.paths import segment
from deskhand.text.plain import clip


class OutlookMail:
    name = "Outlook"

    def __init__(self, microsoft: MicrosoftSettings, settings: MailSettings) -> None:
        self._graph = Graph(self.name, microsoft)
        self._sender = settings.sender

    def send(self, to: str, subject: str, text: str, html: str = "") -> None:
        message = {
            "subject": clip(subject, 255),
            "body": {"contentType": "html" if html else "text", "content": html or text},
            "toRecipients": [{"emailAddress": {"address": to}}],
        }
        # A copy in Sent Items would keep codes and reset links for whoever reads that mailbox.
        body = {"message": message, "saveToSentItems": False}
        self._graph.post(f"/users/{segment(self._sender)}/sendMail", body)

    def checks(self) -> list[Check]:
        return after_sign_in(
            self._graph.sign_in_check(),
            lambda: [check("Outlook sending", self._check_role, grant("Mail.Send"), needed=False)],
        )

    def _check_role(self) -> str:
        if self._graph.lacking(["Mail.Send"]):
            fix = (
                f"{grant('Mail.Send')} If Exchange grants it for {self._sender} alone, all is well."
            )
            raise FindingError("The token does not list Mail.Send.", fix, "warning")
        return f"May send as {self._sender}, and as any other mailbox unless Exchange limits it."
