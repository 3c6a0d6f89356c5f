from typing import Annotated

from pydantic import StringConstraints

from deskhand.config.base import SecretRef, Section, Url

_Person = Annotated[str, StringConstraints(to_lower=True, pattern=r"^(\*|[^@\s*]*@[^@\s*]+)$")]
_SlackTeam = Annotated[str, StringConstraints(pattern=r"^[TE][A-Z0-9]{2,}$")]
_Guid = Annotated[
    str,
    StringConstraints(to_lower=True, pattern=r"^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"),
]


class ChatSettings(Section):
    allowed_users: tuple[_Person, ...] = ()  # addresses, "@domain" or "*"; empty admits nobody

    def allows(self, email: str) -> bool:
        return not {"*", email, "@" + email.rpartition("@")[2]}.isdisjoint(self.allowed_users)


class SlackSettings(ChatSettings):
    allowed_teams: tuple[_SlackTeam, ...] = ()  # workspaces or Grid organizations
    bot_token: SecretRef = "secret:slack-bot-token"
    api_url: Url = "https://slack.com/api"


class TeamsSettings(ChatSettings):
    app_id: _Guid
    tenant_id: _Guid
    client_secret: SecretRef = "secret:teams-client-secret"
    api_url: Url = "https://smba.trafficmanager.net/teams"
    keys_url: Url = "https://login.botframework.com/v1/.well-known/keys"
    login_url: Url = "https://login.microsoftonline.com"
    graph_url: Url = "https://graph.microsoft.com"
