"""Okta as the directory."""

import re
import time
import uuid
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from pydantic import SecretStr

from deskhand.config.connectors import OktaSettings
from deskhand.connectors import directories, http
from deskhand.connectors.checking import FindingError, after_sign_in, check
from deskhand.connectors.directories import user_path
from deskhand.connectors.groups import Group, GroupNames
from deskhand.connectors.http import HttpError, JsonApi
from deskhand.connectors.oauth import ClientCredentials
from deskhand.connectors.okta_accounts import OktaAccounts, filter_string
from deskhand.connectors.workplace import workplace
from deskhand.domain.base import Check
from deskhand.domain.errors import InputError, OutcomeUnknownError, RefusedError
from deskhand.domain.people import Employee, Recovery, ResetSecret
from deskhand.runtime import secrets
from deskhand.text.paths import segment

_SCOPES = "okta.users.manage okta.groups.manage okta.roles.read okta.logs.read"
_STATUSES: dict[str, Literal["active", "locked", "password_expired"]] = {
    "ACTIVE": "active",
    "LOCKED_OUT": "locked",
    "PASSWORD_EXPIRED": "password_expired",
    "RECOVERY": "password_expired",  # a reset was started and not finished
}
_CONTACT_EVENTS = ("update_profile", "update_secondary_email", "update_phone")
_LOG_LAG = timedelta(minutes=5)
_NO_PERMISSION = "E0000006"


class OktaDirectory(OktaAccounts):
    name = "Okta"

    def __init__(self, settings: OktaSettings) -> None:
        self._settings = settings
        self._api = JsonApi(self.name, f"{settings.org}/api/v1", _authorization(settings))
        self._groups = GroupNames(self.name, "connectors.okta.groups", settings.groups)

    def find(self, email: str) -> Employee | None:
        if not (found := self._search("email", email) or self._search("login", email)):
            return None
        path = f"/users/{segment(found['id'])}"
        user, groups, manager_email = directories.read_together(
            lambda: self._api.get(path),  # search lags, and would let a leaver in
            lambda: self._list(f"{path}/groups"),
            lambda: self._manager_email(found),
        )
        profile = user["profile"]
        if email.lower() not in (profile["email"].lower(), profile["login"].lower()):
            return None
        email = profile["email"].lower()
        guests = {kind.lower() for kind in self._settings.guest_user_types}
        guest = (profile.get("userType") or "").lower() in guests
        full_name = " ".join(filter(None, (profile.get("firstName"), profile.get("lastName"))))
        started = profile.get(self._settings.start_date_attribute)
        return Employee(
            id=user["id"],
            email=email,
            name=profile.get("displayName") or full_name or email,
            status="guest" if guest else _STATUSES.get(user["status"], "inactive"),
            manager_email=manager_email,
            groups=self._groups.of([_group(group) for group in groups]),
            **workplace(profile.get("countryCode"), profile.get("timezone"), started),
        )

    def recovery(self, person: Employee) -> Recovery:
        user = self._api.get(user_path(person))
        profile = user["profile"]
        return Recovery(
            phone=directories.e164(profile.get("mobilePhone")),
            email=directories.private_address(
                profile.get("secondEmail"), (profile["email"], profile.get("login"))
            ),
            changed_at=self._contacts_changed_at(user),
            privileged=self._privileged(person),
            resettable=_owns_password(user),
        )

    def issue_reset(self, person: Employee) -> ResetSecret:
        # Okta would turn a federated account into one with an Okta password.
        if not _owns_password(self._api.get(user_path(person))):
            raise RefusedError("Another system owns this password, so Okta cannot reset it.")
        path = f"{user_path(person)}/lifecycle/reset_password"
        reply = self._api.post(path, params={"sendEmail": False, "revokeSessions": True})
        if not (link := (reply or {}).get("resetPasswordUrl")):
            raise OutcomeUnknownError("Okta accepted the reset, but sent no link.")
        return ResetSecret(kind="link", value=SecretStr(link))

    def unlock(self, person: Employee) -> None:
        try:
            self._api.post(f"{user_path(person)}/lifecycle/unlock")
        except HttpError as error:  # Okta also refuses when there is nothing to lift
            if _NO_PERMISSION in str(error.body):
                raise
            if self._api.get(user_path(person))["status"] != "ACTIVE":
                raise

    def check_group(self, group: str) -> None:
        self._groups.to_join(group, self._candidates(group))

    def add_to_group(self, person: Employee, group: str) -> None:
        group_id = self._groups.to_join(group, self._candidates(group))
        self._api.put(f"/groups/{segment(group_id)}{user_path(person)}")

    def remove_from_group(self, person: Employee, group: str) -> None:
        group_id = self._groups.to_leave(group, self._candidates(group))
        self._api.delete(f"/groups/{segment(group_id)}{user_path(person)}")

    def _list(self, path: str, params: http.Params = None) -> list[Any]:
        return [item for page in self._api.pages(path, params) for item in page]

    def _search(self, attribute: str, value: str) -> Any:
        users = self._list("/users", {"search": f"profile.{attribute} eq {filter_string(value)}"})
        exact = [u for u in users if str(u["profile"].get(attribute)).lower() == value.lower()]
        return directories.the_person(exact, lambda user: user["status"] != "DEPROVISIONED")

    def _manager_email(self, user: Any) -> str | None:
        """The attribute is free text: an address, an Okta id or an employee number."""
        value = str(user["profile"].get(self._settings.manager_attribute) or "").strip()
        if not value or "@" in value:
            return value.lower() or None
        if re.fullmatch(r"00u\w{17}", value):
            manager = self._api.find(f"/users/{value}")
        else:
            manager = self._search("employeeNumber", value)
        return manager["profile"]["email"].lower() if manager else None

    def _candidates(self, name: str) -> list[Group]:
        if group_id := self._groups.id_of(name):
            return [_group(group) for group in [self._api.find(f"/groups/{group_id}")] if group]
        search = f'type eq "OKTA_GROUP" and profile.name eq {filter_string(name)}'
        return [_group(group) for group in self._list("/groups", {"search": search})]

    def _privileged(self, person: Employee) -> bool | None:
        try:
            return bool(self._api.get(f"{user_path(person)}/roles"))
        except HttpError:
            return None

    def _contacts_changed_at(self, user: Any) -> datetime | None:
        """`lastUpdated` bounds every change, a lock-out included. The log can narrow it."""
        if not user.get("lastUpdated"):
            return None
        updated, now = datetime.fromisoformat(user["lastUpdated"]), datetime.now(UTC)
        start = now - directories.LOG_WINDOW
        if updated <= start:
            return updated
        kinds = " or ".join(f'eventType eq "user.account.{kind}"' for kind in _CONTACT_EVENTS)
        query = {
            "since": _moment(start),
            "until": _moment(now + _LOG_LAG),  # without an end, the pages never stop
            "filter": f"target.id eq {filter_string(user['id'])} and ({kinds})",
        }
        try:
            if now - updated < _LOG_LAG and not self._is_a_logged_status_change(user):
                return updated
            log = self._list("/logs", query)
        except HttpError:
            return updated
        moments = [entry["published"] for entry in log if _may_change_contacts(entry)]
        return max(start, *map(datetime.fromisoformat, [user["created"], *moments]))

    def _is_a_logged_status_change(self, user: Any) -> bool:
        """Until the log has reached a lock-out, it may lack a change made just before it."""
        if user["lastUpdated"] != user.get("statusChanged"):
            return False
        since = _moment(datetime.fromisoformat(user["lastUpdated"]))
        return bool(self._api.get("/logs", {"since": since, "limit": 1}))

    def checks(self) -> list[Check]:
        secret = secrets.name_of(self._settings.token)
        fix = (
            f"Check connectors.okta.org and the secret {secret}. An API token lapses after 30 idle "
            f"days. A service app needs an admin role, DPoP off, and the scopes {_SCOPES}."
        )
        return after_sign_in(
            check("Okta users", self._check_users, fix),
            lambda: [
                check("Okta groups", self._check_groups, "Allow it to manage group membership."),
                check(
                    "Okta admin roles",
                    self._check_roles,
                    "Allow it to view admin roles (okta.roles.read). "
                    "Until then every account recovery goes to a person.",
                    needed=False,
                ),
                check(
                    "Okta system log",
                    self._check_log,
                    "Allow it to read the system log (okta.logs.read). Until then any recent "
                    "change to an account, even a lock-out, sends its recovery to a person.",
                    needed=False,
                ),
            ],
        )

    def _check_users(self) -> str:
        users = self._api.get("/users", {"limit": 200})
        if not users:
            raise FindingError("No user is visible.", "Widen the admin role to all employees.")
        attribute = self._settings.manager_attribute
        managed = sum(bool(user["profile"].get(attribute)) for user in users)
        reachable = sum(
            bool(directories.e164(user["profile"].get("mobilePhone"))) for user in users
        )
        detail = (
            f"Of {len(users)} users sampled, {managed} have a manager in {attribute} "
            f"and {reachable} a mobile number with a country code."
        )
        if not managed:
            fix = "Set connectors.okta.manager_attribute to the attribute that names the manager."
            raise FindingError(detail, fix, "warning")
        return detail

    def _check_groups(self) -> str:
        return self._groups.report(map(_group, self._api.get("/groups", {"limit": 50})))

    def _check_roles(self) -> str:
        user = self._api.get("/users", {"limit": 1})[0]
        self._api.get(f"/users/{segment(user['id'])}/roles")
        return "Readable."

    def _check_log(self) -> str:
        self._api.get("/logs", {"limit": 1})
        return "Readable."


def _group(group: Any) -> Group:
    """Other apps' groups, such as Microsoft 365's or Google's, may be anybody's to name."""
    of_windows = "okta:windows_security_principal" in (group.get("objectClass") or [])
    for_security = of_windows and group["profile"].get("groupType") != "Distribution"
    return Group(
        id=group["id"],
        name=group["profile"]["name"],
        named_by_admins=group["type"] in ("OKTA_GROUP", "BUILT_IN") or for_security,
        changeable=group["type"] == "OKTA_GROUP",
    )


def _moment(at: datetime) -> str:
    return f"{at:%Y-%m-%dT%H:%M:%S}.000Z"


def _owns_password(user: Any) -> bool:
    return bool(user.get("credentials", {}).get("provider", {}).get("type") == "OKTA")


def _may_change_contacts(entry: Any) -> bool:
    changed = ((entry.get("debugContext") or {}).get("debugData") or {}).get("changedAttributes")
    return not changed or "mobilePhone" in changed or "secondEmail" in changed


def _authorization(settings: OktaSettings) -> http.Authorization:
    if not settings.client_id:
        return http.token(settings.token, "SSWS")
    token_url = f"{settings.org}/oauth2/v1/token"

    def form() -> dict[str, str]:
        import jwt

        claims = {
            "iss": settings.client_id,
            "sub": settings.client_id,
            "aud": token_url,
            "exp": int(time.time()) + 300,
            "jti": uuid.uuid4().hex,
        }
        headers = {"kid": settings.key_id} if settings.key_id else None
        try:
            assertion = jwt.encode(claims, secrets.reveal(settings.token), "RS256", headers)
        except (jwt.PyJWTError, ValueError, TypeError):
            name = secrets.name_of(settings.token)
            raise InputError(f"The secret {name} is not an RSA private key in PEM form.") from None
        return {
            "scope": _SCOPES,
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": assertion,
        }

    return ClientCredentials("Okta", token_url, form)
