"""What services ask of Okta: colleagues by name, a group's members, and an account's end."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from deskhand.connectors.directories import user_path
from deskhand.connectors.groups import Group, GroupNames
from deskhand.connectors.http import HttpError, JsonApi
from deskhand.domain.errors import RefusedError
from deskhand.domain.people import Employee, GroupReach
from deskhand.text.paths import segment

_MOST = 50  # people in one answer
_GONE = ("SUSPENDED", "DEPROVISIONED")


class OktaAccounts(ABC):
    """The part of `OktaDirectory` that only services use."""

    _api: JsonApi
    _groups: GroupNames

    @abstractmethod
    def _candidates(self, name: str) -> list[Group]: ...

    def search(self, words: Sequence[str]) -> list[str]:
        first, *others = map(filter_string, words)
        clauses = [f"(profile.firstName sw {first} or profile.lastName sw {first})"]
        clauses += [f"(profile.firstName co {w} or profile.lastName co {w})" for w in others]
        return _addresses(
            self._api.get("/users", {"search": " and ".join(clauses), "limit": _MOST})
        )

    def members(self, group: str) -> list[str]:
        # Any kind of group, since a synchronised one can name approvers too.
        if group_id := self._groups.id_of(group):
            ids = [group_id]
        else:
            named = self._api.get("/groups", {"search": f"profile.name eq {filter_string(group)}"})
            ids = [each["id"] for each in named]
        paths = (f"/groups/{segment(each)}/users" for each in ids)
        return [
            email for path in paths for email in _addresses(self._api.get(path, {"limit": _MOST}))
        ]

    def reach_of(self, group: str) -> GroupReach:
        candidates = self._candidates(group)
        group_id = self._groups.to_join(group, candidates)
        try:
            privileged = bool(self._api.get(f"/groups/{segment(group_id)}/roles"))
        except HttpError:
            privileged = None
        return GroupReach(names=self._groups.of(candidates), privileged=privileged)

    def reset_factors(self, person: Employee) -> list[str]:
        # The list of factors shows only what our own network may enrol, so it is not used.
        self._api.post(f"{user_path(person)}/lifecycle/reset_factors")
        return []

    def suspend(self, person: Employee) -> None:
        path = user_path(person)
        if (status := self._api.get(path)["status"]) == "ACTIVE":
            self._api.post(f"{path}/lifecycle/suspend")
        elif status not in _GONE:
            raise RefusedError(f"Okta suspends only active accounts, and this one is {status}.")

    def end_sessions(self, person: Employee) -> None:
        path = f"{user_path(person)}/sessions"
        self._api.write("DELETE", path, params={"oauthTokens": True})


def filter_string(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)  # Okta's filters take JSON strings


def _addresses(users: list[Any]) -> list[str]:
    return [user["profile"]["email"].lower() for user in users if user["status"] not in _GONE]
