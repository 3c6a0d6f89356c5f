from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints


def _encrypted(url: str) -> str:
    parts = urlsplit(url)
    local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "localhost")
    if not (local or (parts.scheme == "https" and parts.hostname)) or "@" in parts.netloc:
        raise ValueError("must be an https:// address, with no user name or password in it")
    return url.strip().rstrip("/")


# Credentials are sent to it, so plain HTTP is for loopback only.
Url = Annotated[str, AfterValidator(_encrypted)]
SecretRef = Annotated[str, StringConstraints(pattern=r"^secret:[a-z][a-z0-9-]*$")]
Domain = Annotated[str, AfterValidator(lambda domain: domain.strip().lower().removeprefix("@"))]
Email = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\s*[^@\s]+@[^@\s]+\s*$")
]


class Section(BaseModel):
    # Errors leave the input out, because it may be a secret pasted in place of its reference.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True
    )
