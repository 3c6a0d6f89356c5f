from pydantic import Field

from deskhand.config.base import SecretRef, Section, Url


class WebSettings(Section):
    """Web chat, and the OpenID Connect provider that signs people in to it."""

    issuer: Url
    client_id: str = Field(min_length=1)
    client_secret: SecretRef = "secret:oidc-client-secret"
    recovery_url: Url | None = None  # the provider's own "forgot password" page
    session_hours: int = Field(8, ge=1, le=168)
