"""What Entra, Intune and Outlook share: Microsoft Graph, signed in as the app."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from deskhand.config.connectors import MicrosoftApp
from deskhand.connectors import directories
from deskhand.connectors.checking import FindingError, check, listed
from deskhand.connectors.http import Headers, HttpError, JsonApi, Params, ReadOnlyApi, odata_string
from deskhand.connectors.oauth import microsoft_token
from deskhand.domain.base import Check
from deskhand.runtime import secrets

_USER_FIELDS = (
    "id,displayName,mail,userPrincipalName,accountEnabled,userType,"
    "country,usageLocation,employeeHireDate"
)


class Graph(JsonApi):
    def __init__(
        self,
        name: str,
        settings: MicrosoftApp,
        section: str = "[connectors.microsoft]",
        **patience: float,
    ) -> None:
        self._section = section
        self.token = microsoft_token(
            settings.tenant_id,
            settings.client_id,
            settings.client_secret,
            f"{settings.graph_url}/.default",
            settings.login_url,
        )
        self._secret_name = secrets.name_of(settings.client_secret)
        super().__init__(name, f"{settings.graph_url}/v1.0", self.token, **patience)
        # The audit log and sign-in methods take five calls in ten seconds, from the whole desk.
        self.patient = ReadOnlyApi(name, self.base_url, self.token, longest_wait=10, usual_wait=5)

    def items(
        self, path: str, params: Params = None, *, patient: bool = False, headers: Headers = None
    ) -> list[Any]:
        return [
            item for page in self.bodies(path, params, patient, headers) for item in page["value"]
        ]

    def bodies(
        self, path: str, params: Params = None, patient: bool = False, headers: Headers = None
    ) -> Iterator[Any]:
        api = self.patient if patient else self
        return api.pages(
            path, params, next_link=lambda page: page.body.get("@odata.nextLink"), headers=headers
        )

    def user(self, email: str, options: Mapping[str, str] | None = None) -> Any:
        """The one user with this mail address or, if nobody has it, this sign-in name."""
        where = f"mail eq {odata_string(email)} or userPrincipalName eq {odata_string(email)}"
        users = self.items("/users", {"$filter": where, "$select": _USER_FIELDS, **(options or {})})
        for field in ("mail", "userPrincipalName"):
            if exact := [user for user in users if (user[field] or "").lower() == email.lower()]:
                return directories.the_person(exact, is_employed)
        return None

    def claims(self) -> dict[str, Any]:
        """What our token says of the app. Empty if it cannot be read."""
        import jwt

        try:
            token = self.token().removeprefix("Bearer ")
            return jwt.decode(token, options={"verify_signature": False})
        except jwt.PyJWTError:
            return {}

    def sign_in_check(self) -> Check:
        fix = (
            f"Check tenant_id and client_id in {self._section}, and that the secret "
            f"{self._secret_name} holds the value (not the id) of an unexpired client secret."
        )
        return self.token.sign_in_check(self.name, fix)

    def permission_check(self, what: str, path: str, permission: str, without: str = "") -> Check:
        """With `without`, which says what is lost, a failure is only a warning."""

        def probe() -> str:
            self.get(path)
            return "Readable."

        fix = f"{grant(permission)} {without}".strip()
        return check(f"{self.name} {what}", probe, fix, needed=not without)

    def token_check(self, what: str, permissions: Sequence[str], without: str) -> Check:
        """For what cannot be tried without making a change. `without` says what is lost."""

        def probe() -> str:
            if missing := self.lacking(permissions):
                fix = " ".join([*map(grant, missing), without])
                raise FindingError(f"The token does not list {listed(missing)}.", fix, "warning")
            return f"The token lists {listed(permissions)}."

        return check(f"{self.name} {what}", probe, without, needed=False)

    def lacking(self, permissions: Sequence[str]) -> list[str]:
        granted = self.claims().get("roles", [])
        return [name for name in permissions if name not in granted]


def grant(permission: str) -> str:
    return f"Grant the application permission {permission}, with admin consent."


def is_unlicensed(error: HttpError) -> bool:
    """Without that licence, nobody can be eligible for a role or a group."""
    return "AadPremiumLicenseRequired" in str(error.body)


def is_employed(user: Any) -> bool:
    return user["accountEnabled"] is True and user["userType"] != "Guest"
