"""What services ask of Entra ID: colleagues by name, a group's members, and an account's end."""

from collections.abc import Sequence
from typing import Any

from deskhand.connectors.directories import user_path
from deskhand.connectors.http import HttpError, odata_string
from deskhand.connectors.microsoft.entra_groups import GROUP_FIELDS, EntraGroups
from deskhand.connectors.microsoft.graph import Graph, is_employed
from deskhand.domain.errors import OutcomeUnknownError, RefusedError, UnavailableError
from deskhand.domain.people import Employee, GroupReach
from deskhand.text.paths import segment

_PEOPLE = {"$select": "displayName,mail,userPrincipalName,accountEnabled,userType"}
_NO_SECOND_FACTOR = ("password", "email")  # an address only serves a password reset
_COLLECTIONS = {
    kind: f"{kind}Methods"
    for kind in (
        *("microsoftAuthenticator", "softwareOath", "fido2", "windowsHelloForBusiness"),
        *("platformCredential", "temporaryAccessPass", "phone"),
    )
}


class EntraAccounts:
    """The part of `EntraDirectory` that only services use."""

    _graph: Graph
    _groups: EntraGroups

    def search(self, words: Sequence[str]) -> list[str]:
        # Graph has no "contains", so the last word narrows the list, and we check the others.
        fields = ("displayName", "givenName", "surname")
        where = " or ".join(f"startswith({field},{odata_string(words[-1])})" for field in fields)
        users = self._graph.items("/users", _PEOPLE | {"$filter": where, "$top": "999"})
        wanted = [word.casefold() for word in words]
        return _addresses(
            [u for u in users if all(w in (u["displayName"] or "").casefold() for w in wanted)]
        )

    def members(self, group: str) -> list[str]:
        path = f"/groups/{segment(self._groups.to_leave(group))}/transitiveMembers"
        found = self._graph.items(path, _PEOPLE | {"$top": "999"})
        return _addresses([each for each in found if each["@odata.type"].endswith(".user")])

    def reach_of(self, group: str) -> GroupReach:
        """A member also gets whatever the groups above it give."""
        path = f"/groups/{segment(self._groups.to_join(group))}"
        fields = {"$select": GROUP_FIELDS}
        above = self._graph.items(f"{path}/transitiveMemberOf", fields)
        roles = [each for each in above if not each["@odata.type"].endswith(".group")]
        groups = [self._graph.get(path, fields), *(each for each in above if each not in roles)]
        privileged = any(each["@odata.type"].endswith(".directoryRole") for each in roles)
        privileged |= any(each["isAssignableToRole"] for each in groups)
        return GroupReach(names=self._groups.names_of(groups), privileged=privileged)

    def reset_factors(self, person: Employee) -> list[str]:
        path = f"{user_path(person)}/authentication"
        listed = self._graph.items(f"{path}/methods", patient=True)
        left = [method for method in listed if _kind(method) not in _NO_SECOND_FACTOR]
        count = len(left)
        try:
            for _ in range(2):  # the default method can only go last, and Graph does not name it
                for method in list(left):
                    if self._delete(path, method):
                        left.remove(method)
        except UnavailableError as error:  # five calls in ten seconds are soon used up
            raise OutcomeUnknownError("Some of the factors may be gone already.") from error
        if left and len(left) == count:
            raise RefusedError("Entra ID would not remove any second factor.")
        return sorted({_kind(method) for method in left})

    def suspend(self, person: Employee) -> None:
        path = user_path(person)
        if self._graph.get(path, {"$select": "onPremisesSyncEnabled"})["onPremisesSyncEnabled"]:
            raise RefusedError("Active Directory owns this account, and could switch it on again.")
        self._graph.write("PATCH", path, json={"accountEnabled": False})

    def end_sessions(self, person: Employee) -> None:
        self._graph.post(f"{user_path(person)}/revokeSignInSessions")

    def _delete(self, path: str, method: Any) -> bool:
        if not (collection := _COLLECTIONS.get(_kind(method))):
            return False
        try:
            self._graph.delete(f"{path}/{collection}/{segment(method['id'])}")
        except HttpError as error:
            return error.status == 404
        return True


def _kind(method: Any) -> str:
    return str(method["@odata.type"]).rpartition(".")[2].removesuffix("AuthenticationMethod")


def _addresses(users: list[Any]) -> list[str]:
    return [(u["mail"] or u["userPrincipalName"]).lower() for u in users if is_employed(u)]
