"""Google's groups. An address always counts, and a name only if no employee can choose it."""

from collections.abc import Callable, Sequence
from typing import Any

from deskhand.config.connectors import GoogleSettings
from deskhand.connectors.google.api import GoogleApi
from deskhand.connectors.groups import Group, GroupNames
from deskhand.runtime import events
from deskhand.runtime.caching import remembered
from deskhand.text.paths import segment

_AT_ONCE = 8


class GoogleGroups:
    """A `Group`'s id is its address."""

    def __init__(self, api: GoogleApi, settings: GoogleSettings) -> None:
        self._api = api
        self._names = GroupNames(api.name, "connectors.google.groups", settings.groups)
        self._parents = remembered(self._direct)
        self._unmanaged = remembered(self._look_up_unmanaged)

    def holding(self, member: str) -> list[Group]:
        """Those of a person or a group, through any nesting. Google lists only direct ones."""
        found: dict[str, Any] = {}
        level = self._direct(member)
        while new := {group["id"]: group for group in level if group["id"] not in found}:
            found |= new
            level = [g for above in events.in_parallel(self._parents, new, _AT_ONCE) for g in above]
        return events.in_parallel(self._group, found.values(), _AT_ONCE)

    def names_of(self, groups: Sequence[Group]) -> frozenset[str]:
        # A name that looks like an address would pass for the person or group that has it.
        return frozenset(name for name in self._names.of(groups) if "@" not in name)

    def to_join(self, name: str) -> Group:
        return self._one(name, self._names.to_join)

    def to_leave(self, name: str) -> Group:
        return self._one(name, self._names.to_leave)

    def report(self) -> str:
        sample = self._api.get("/groups", {"customer": "my_customer", "maxResults": 20})
        groups = events.in_parallel(self._group, sample.get("groups", ()), _AT_ONCE)
        return self._names.report(groups)

    def _one(self, name: str, choose: Callable[[str, Sequence[Group]], str]) -> Group:
        if address := self._names.id_of(name) or ("@" in name and name):
            found = self._api.find(f"/groups/{segment(address)}")
            groups = [self._group(found)] if found else []
            if groups and "@" in name:
                return groups[0]
        else:
            query = {"customer": "my_customer", "query": f"name={query_string(name)}"}
            groups = [self._group(each) for each in self._api.items("/groups", "groups", query)]
        chosen = choose(name, groups)
        return next(group for group in groups if group.id == chosen)

    def _direct(self, member: str) -> list[Any]:
        return self._api.items("/groups", "groups", {"userKey": member, "maxResults": 200})

    def _group(self, group: Any) -> Group:
        by_admins = bool(group.get("adminCreated")) and self._unmanaged(group["id"])
        return Group(group["email"].lower(), group.get("name", ""), by_admins, changeable=True)

    def _look_up_unmanaged(self, group_id: str) -> bool:
        """An owner or a manager can rename a group."""
        path = f"/groups/{segment(group_id)}/members"
        return not self._api.items(path, "members", {"roles": "OWNER,MANAGER"})


def query_string(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
