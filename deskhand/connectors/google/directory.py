"""Google Workspace as the directory. Accounts are recovered with a temporary password."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import SecretStr

from deskhand.config.connectors import GoogleSettings
from deskhand.connectors import directories
from deskhand.connectors.checking import after_sign_in, check
from deskhand.connectors.directories import user_path
from deskhand.connectors.google.api import GoogleApi
from deskhand.connectors.google.groups import GoogleGroups, query_string
from deskhand.connectors.http import HttpError, tolerating
from deskhand.connectors.passwords import signed_out, temporary_password
from deskhand.connectors.workplace import workplace
from deskhand.domain.base import Check
from deskhand.domain.errors import RefusedError
from deskhand.domain.people import Employee, GroupReach, Recovery, ResetSecret
from deskhand.runtime import events
from deskhand.text.paths import segment

_ROLES = "/customer/my_customer/roleassignments"
_MOST = 50  # people in one answer


class GoogleDirectory:
    name = "Google Workspace"

    def __init__(self, settings: GoogleSettings) -> None:
        def api(scope: str, service: str = "directory") -> GoogleApi:
            url = f"{settings.admin_url}/admin/{service}/v1"
            return GoogleApi(self.name, url, settings, f"admin.{service}.{scope}")

        self._settings = settings
        self._users, self._user_changes = api("user.readonly"), api("user")
        self._group_api, self._member_changes = api("group.readonly"), api("group.member")
        self._security, self._roles = api("user.security"), api("rolemanagement.readonly")
        self._log = api("audit.readonly", "reports")
        self._groups = GoogleGroups(self._group_api, settings)

    def find(self, email: str) -> Employee | None:
        if not (user := self._user(email)):
            return None
        groups = self._groups.holding(user["id"])
        managers = (
            r.get("value", "") for r in user.get("relations", ()) if r.get("type") == "manager"
        )
        offices = [place for place in user.get("addresses", ()) if place.get("type") == "work"]
        country = offices[0].get("countryCode") or offices[0].get("country") if offices else None
        return Employee.model_validate(
            {
                "id": user["id"],
                "email": user["primaryEmail"].lower(),
                "name": user["name"].get("fullName") or user["primaryEmail"],
                "status": _status(user),
                "manager_email": next((m.lower() for m in managers if "@" in m), None),
                "groups": self._groups.names_of(groups),
                "group_addresses": {group.id for group in groups},
                **workplace(country, None, None),
            }
        )

    def recovery(self, person: Employee) -> Recovery:
        user, logged, has_role = directories.read_together(
            lambda: self._users.get(user_path(person)),
            lambda: self._last_logged_change(person),
            lambda: self._has_role(person.id),
        )
        work = [user["primaryEmail"], *user.get("aliases", ()), *user.get("nonEditableAliases", ())]
        return Recovery(
            phone=directories.e164(user.get("recoveryPhone")),
            email=directories.private_address(user.get("recoveryEmail"), work),
            changed_at=logged and max(logged, datetime.fromisoformat(user["creationTime"])),
            privileged=user.get("isAdmin") or user.get("isDelegatedAdmin") or has_role,
            resettable=self._owns_password(user),
            unlockable=False,
        )

    def issue_reset(self, person: Employee) -> ResetSecret:
        if not self._owns_password(self._users.get(user_path(person))):
            raise RefusedError("Another system owns this password, so Google cannot reset it.")
        password = temporary_password()
        change = {"password": password, "changePasswordAtNextLogin": True}
        self._user_changes.write("PATCH", user_path(person), json=change)
        ended = signed_out(lambda: self.end_sessions(person))
        return ResetSecret(kind="pass", value=SecretStr(password), signed_out=ended)

    def unlock(self, person: Employee) -> None:
        raise RefusedError("Google Workspace has no lock that we can lift.")

    def check_group(self, group: str) -> None:
        self._groups.to_join(group)

    def add_to_group(self, person: Employee, group: str) -> None:
        path = f"/groups/{segment(self._groups.to_join(group).id)}/members"
        with tolerating(409):
            self._member_changes.post(path, {"email": person.email, "role": "MEMBER"})

    def remove_from_group(self, person: Employee, group: str) -> None:
        path = f"/groups/{segment(self._groups.to_leave(group).id)}/members/{segment(person.id)}"
        with tolerating(404):
            self._member_changes.delete(path)

    def search(self, words: Sequence[str]) -> list[str]:
        # `name:` takes whole words only, so the last is also tried as the start of either name.
        *whole, last = words
        before = "".join(f"name:{query_string(word)} " for word in whole)
        endings = [f"name:{query_string(last)}"]
        endings += [f"{field}:{last}*" for field in ("givenName", "familyName") if last.isalnum()]

        def ask(ending: str) -> Any:
            query = {"customer": "my_customer", "query": before + ending}
            return self._users.get("/users", {**query, "maxResults": _MOST}).get("users", ())

        users = (user for found in events.in_parallel(ask, endings) for user in found)
        return list(
            dict.fromkeys(u["primaryEmail"].lower() for u in users if _status(u) == "active")
        )

    def members(self, group: str) -> list[str]:
        path = f"/groups/{segment(self._groups.to_leave(group).id)}/members"
        found = self._group_api.items(path, "members", {"includeDerivedMembership": True})
        people = [m for m in found if m.get("type") == "USER" and m.get("status") == "ACTIVE"]
        return [member["email"].lower() for member in people[:_MOST]]

    def reach_of(self, group: str) -> GroupReach:
        joined = self._groups.to_join(group)
        groups = [joined, *self._groups.holding(joined.id)]
        roles = [self._has_role(each.id) for each in groups]
        return GroupReach(
            names=self._groups.names_of(groups) | {each.id for each in groups},
            privileged=any(roles) or (None if None in roles else False),
        )

    def reset_factors(self, person: Employee) -> list[str]:
        user = self._users.get(user_path(person))
        if not self._owns_password(user):
            raise RefusedError("Another system signs them in, and holds their second factors.")
        if user.get("isEnforcedIn2Sv"):
            raise RefusedError("Google cannot turn off 2-Step Verification where it is enforced.")
        if user.get("isEnrolledIn2Sv"):
            self._security.post(f"{user_path(person)}/twoStepVerification/turnOff")
        return []

    def suspend(self, person: Employee) -> None:
        self._user_changes.write("PATCH", user_path(person), json={"suspended": True})

    def end_sessions(self, person: Employee) -> None:
        self._security.post(f"{user_path(person)}/signOut")

    def checks(self) -> list[Check]:
        return after_sign_in(self._users.sign_in_check(), self._checks)

    def _checks(self) -> list[Check]:
        def allowed(api: GoogleApi, what: str, path: str = "", without: str = "") -> Check:
            def probe() -> str:
                api.get(path) if path else api.token()
                return "Readable." if path else "A token was issued. Only a change tests the role."

            return check(
                f"{self.name} {what}", probe, f"{_grant(api)} {without}".strip(), needed=not without
            )

        to_a_person = "Until then, every recovery goes to a person."
        log = "/activity/users/all/applications/user_accounts?maxResults=1"
        return [
            allowed(self._users, "users", "/users?customer=my_customer&maxResults=1"),
            check(f"{self.name} groups", self._groups.report, _grant(self._group_api)),
            allowed(self._roles, "admin roles", f"{_ROLES}?maxResults=1", to_a_person),
            allowed(self._log, "audit log", log, to_a_person),
            allowed(
                self._user_changes,
                "resets",
                without="Until then, no password is reset and no leaver suspended.",
            ),
            allowed(
                self._security,
                "sign-out",
                without="Until then, no session is ended and no second factor reset.",
            ),
            allowed(self._member_changes, "membership", without="Until then, no group is joined."),
        ]

    def _user(self, email: str) -> Any:
        if "@" not in email:  # it would be taken for an id
            return None
        self._users.token()  # so that a refused sign-in cannot pass for a refused address
        try:
            user = self._users.find(f"/users/{segment(email)}")
        except HttpError as error:
            if error.status == 400:  # a group's address, or no address at all
                return None
            raise
        # An alias finds its holder too, but a leaver's address is often given to their manager.
        return user if user and user["primaryEmail"].lower() == email.lower() else None

    def _owns_password(self, user: Any) -> bool:
        unit = f"{user['orgUnitPath'].rstrip('/')}/".casefold()
        return not any(
            unit.startswith(f"{u.rstrip('/')}/".casefold()) for u in self._settings.sso_units
        )

    def _has_role(self, key: str) -> bool | None:
        query = {"userKey": key, "includeIndirectRoleAssignments": "true"}
        try:
            return bool(self._roles.items(_ROLES, "items", query))
        except HttpError:
            return None

    def _last_logged_change(self, person: Employee) -> datetime | None:
        """By them, or by an administrator."""
        start = datetime.now(UTC) - directories.LOG_WINDOW
        since = {"startTime": f"{start:%Y-%m-%dT%H:%M:%SZ}"}
        own = f"/activity/users/{segment(person.id)}/applications/user_accounts"
        about = since | {"filters": f"USER_EMAIL=={person.email}"}
        try:
            log = self._log.items(own, "items", since)
            log += self._log.items("/activity/users/all/applications/admin", "items", about)
        except HttpError:
            return None
        moments = [
            datetime.fromisoformat(entry["id"]["time"])
            for entry in log
            if any("recovery" in event["name"].lower() for event in entry.get("events", ()))
        ]
        return max([start, *moments])


def _status(user: Any) -> str:
    if user.get("isGuestUser"):
        return "guest"
    return "inactive" if user.get("suspended") or user.get("archived") else "active"


def _grant(api: GoogleApi) -> str:
    return (
        f"Give the account an admin role that allows it and, with `subject`, delegate {api.scope}."
    )
