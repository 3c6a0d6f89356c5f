"""Microsoft Entra ID as the directory. Accounts are recovered with a temporary password."""

from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import SecretStr

from deskhand.config.connectors import MicrosoftSettings
from deskhand.connectors import directories
from deskhand.connectors.checking import after_sign_in
from deskhand.connectors.directories import user_path
from deskhand.connectors.http import HttpError, odata_string, tolerating
from deskhand.connectors.microsoft.entra_accounts import EntraAccounts
from deskhand.connectors.microsoft.entra_checks import GROUP_ELIGIBILITY, ROLES, entra_checks
from deskhand.connectors.microsoft.entra_groups import GROUP_FIELDS, EntraGroups
from deskhand.connectors.microsoft.graph import Graph, is_employed, is_unlicensed
from deskhand.connectors.passwords import signed_out, temporary_password
from deskhand.connectors.workplace import workplace
from deskhand.domain.base import Check
from deskhand.domain.errors import RefusedError
from deskhand.domain.people import Employee, Recovery, ResetSecret
from deskhand.runtime.caching import remembered
from deskhand.text.paths import segment

_GROUP, _ROLE = "#microsoft.graph.group", "#microsoft.graph.directoryRole"
_AUDIT = "/auditLogs/directoryAudits"
_FREE_LOG_WINDOW = timedelta(days=7)
# Any other activity on a person's sign-in methods counts as a change.
_CHANGES_NOTHING = ("user reviewed ", "user started ", "admin started ", "user cancel")


class EntraDirectory(EntraAccounts):
    name = "Entra ID"

    def __init__(self, settings: MicrosoftSettings) -> None:
        self._graph = Graph(self.name, settings)
        self._groups = EntraGroups(self._graph, settings)
        self._log_window = remembered(self._look_up_log_window)

    def find(self, email: str) -> Employee | None:
        user = self._graph.user(email, {"$expand": "manager($select=mail,userPrincipalName)"})
        if not user:
            return None
        groups = [item for item in self._memberships(user["id"]) if item["@odata.type"] == _GROUP]
        otherwise = "guest" if user["userType"] == "Guest" else "inactive"
        country = user.get("country") or user.get("usageLocation")
        return Employee.model_validate(
            {
                "id": user["id"],
                "email": _address(user),
                "name": user["displayName"] or _address(user),
                "status": "active" if is_employed(user) else otherwise,
                "manager_email": _address(user.get("manager") or {}),
                "groups": self._groups.names_of(groups),
                **workplace(country, None, user.get("employeeHireDate")),
            }
        )

    def recovery(self, person: Employee) -> Recovery:
        user, methods, logged, privileged = directories.read_together(
            lambda: self._account(person),
            lambda: self._graph.items(f"{user_path(person)}/authentication/methods", patient=True),
            lambda: self._last_logged_change(person),
            lambda: self._privileged(person),
        )
        mobiles = [phone for phone in _of_kind(methods, "phone") if phone["phoneType"] == "mobile"]
        mails = _of_kind(methods, "email")
        work = [person.email, user["userPrincipalName"], *(user["proxyAddresses"] or [])]
        # The log runs minutes behind, so a method's own date counts too.
        added = filter(None, (item.get("createdDateTime") for item in (user, *mobiles, *mails)))
        return Recovery(
            phone=directories.e164(mobiles[0]["phoneNumber"]) if mobiles else None,
            email=directories.private_address(mails[0]["emailAddress"], work) if mails else None,
            changed_at=logged and max([logged, *map(datetime.fromisoformat, added)]),
            privileged=privileged,
            resettable=self._owns_password(user),
            unlockable=False,
        )

    def issue_reset(self, person: Employee) -> ResetSecret:
        if not self._owns_password(self._account(person)):
            raise RefusedError("Another system owns this password, so Entra ID cannot reset it.")
        password = temporary_password()
        profile = {"password": password, "forceChangePasswordNextSignIn": True}
        self._graph.write("PATCH", user_path(person), json={"passwordProfile": profile})
        ended = signed_out(lambda: self.end_sessions(person))
        return ResetSecret(kind="pass", value=SecretStr(password), signed_out=ended)

    def unlock(self, person: Employee) -> None:
        raise RefusedError("Entra ID cannot be told to unlock an account; a lock ends by itself.")

    def check_group(self, group: str) -> None:
        self._groups.to_join(group)

    def add_to_group(self, person: Employee, group: str) -> None:
        member = {"@odata.id": f"{self._graph.base_url}/directoryObjects/{segment(person.id)}"}
        try:
            self._graph.post(f"/groups/{segment(self._groups.to_join(group))}/members/$ref", member)
        except HttpError as error:
            if not (error.status == 400 and "already exist" in str(error)):
                raise

    def remove_from_group(self, person: Employee, group: str) -> None:
        # Without the closing /$ref, this would delete the user.
        path = f"/groups/{segment(self._groups.to_leave(group))}/members/{segment(person.id)}/$ref"
        with tolerating(404):
            self._graph.delete(path)

    def checks(self) -> list[Check]:
        return after_sign_in(
            self._graph.sign_in_check(), lambda: entra_checks(self._graph, self._groups)
        )

    def _memberships(self, user_id: str) -> list[Any]:
        path = f"/users/{segment(user_id)}/transitiveMemberOf"
        return self._graph.items(path, {"$select": GROUP_FIELDS, "$top": 999})

    def _account(self, person: Employee) -> Any:
        fields = "userPrincipalName,proxyAddresses,onPremisesSyncEnabled,createdDateTime"
        return self._graph.get(user_path(person), {"$select": fields})

    def _owns_password(self, user: Any) -> bool:
        if user["onPremisesSyncEnabled"]:
            return False
        domain = segment(user["userPrincipalName"].rpartition("@")[2])
        return bool(self._graph.get(f"/domains/{domain}")["authenticationType"] == "Managed")

    def _privileged(self, person: Employee) -> bool | None:
        """A role counts whether it is held, scoped, only eligible, or reached through a group."""
        memberships = self._memberships(person.id)
        if any(m["@odata.type"] == _ROLE or m.get("isAssignableToRole") for m in memberships):
            return True
        paths = (f"{ROLES}/roleAssignments", f"{ROLES}/roleEligibilityScheduleInstances")
        answers = [self._has_any(person, path) for path in (*paths, GROUP_ELIGIBILITY)]
        if any(answers):
            return True
        unreadable = any(m["@odata.type"] == _GROUP and not m["displayName"] for m in memberships)
        return None if unreadable or None in answers else False

    def _has_any(self, person: Employee, path: str) -> bool | None:
        where = {"$filter": f"principalId eq {odata_string(person.id)}"}
        try:
            return bool(self._graph.items(path, where))
        except HttpError as error:
            return False if is_unlicensed(error) else None

    def _last_logged_change(self, person: Employee) -> datetime | None:
        try:
            start = datetime.now(UTC) - self._log_window()
            about = f"targetResources/any(t:t/id eq {odata_string(person.id)})"
            where = f"activityDateTime ge {_moment(start)} and {about}"
            log = self._graph.items(_AUDIT, {"$filter": where}, patient=True)
        except HttpError:
            return None
        moments = [entry["activityDateTime"] for entry in log if _may_change_contacts(entry)]
        return max([start, *map(datetime.fromisoformat, moments)])

    def _look_up_log_window(self) -> timedelta:
        """The log of a free tenant is shorter, and its silence must not pass for a month's."""
        beyond_free = _moment(datetime.now(UTC) - _FREE_LOG_WINDOW - timedelta(days=1))
        query = {"$filter": f"activityDateTime le {beyond_free}", "$top": "1"}
        longer = self._graph.patient.get(_AUDIT, query)["value"]
        return directories.LOG_WINDOW if longer else _FREE_LOG_WINDOW


def _of_kind(methods: list[Any], kind: str) -> list[Any]:
    wanted = f"#microsoft.graph.{kind}AuthenticationMethod"
    return [method for method in methods if method["@odata.type"] == wanted]


def _address(user: Any) -> str | None:
    return (user.get("mail") or user.get("userPrincipalName") or "").lower() or None


def _moment(at: datetime) -> str:
    return f"{at:%Y-%m-%dT%H:%M:%SZ}"


def _may_change_contacts(entry: Any) -> bool:
    if entry["loggedByService"] == "Authentication Methods":
        if "temporary access pass" in (entry.get("resultReason") or "").lower():
            return False
        return not entry["activityDisplayName"].lower().startswith(_CHANGES_NOTHING)
    return any(
        change["displayName"] == "StrongAuthenticationUserDetails"
        for target in entry["targetResources"]
        for change in target.get("modifiedProperties") or []
    )
