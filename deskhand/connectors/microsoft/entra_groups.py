"""Entra's groups: who can have named one, and whether Graph can change it."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

from deskhand.config.connectors import MicrosoftSettings
from deskhand.connectors.groups import Group, GroupNames
from deskhand.connectors.http import odata_string
from deskhand.connectors.microsoft.graph import Graph
from deskhand.domain.errors import RefusedError
from deskhand.runtime import events
from deskhand.runtime.caching import remembered

GROUP_FIELDS = (
    "id,displayName,securityEnabled,mailEnabled,groupTypes,onPremisesSyncEnabled,isAssignableToRole"
)
_WITH_OWNERS = {"$select": GROUP_FIELDS, "$expand": "owners($select=id)"}
_CLAUSES = 15  # the most that one filter takes


class EntraGroups:
    def __init__(self, graph: Graph, settings: MicrosoftSettings) -> None:
        self._graph = graph
        self._names = GroupNames(graph.name, "connectors.microsoft.groups", settings.groups)
        self._ownerless = remembered(self._look_up_ownerless)

    def names_of(self, groups: Sequence[Any]) -> frozenset[str]:
        if any(group.get("displayName") is None for group in groups):
            raise RefusedError("Entra ID does not let us read the names of groups.")
        doubtful = sorted(group["id"] for group in groups if _depends_on_owners(group))
        found = events.in_parallel(self._ownerless, batched(doubtful, _CLAUSES), at_once=8)
        ownerless = set[str]().union(*found)
        return self._names.of([_group(group, group["id"] in ownerless) for group in groups])

    def to_join(self, name: str) -> str:
        return self._names.to_join(name, self._candidates(name))

    def to_leave(self, name: str) -> str:
        return self._names.to_leave(name, self._candidates(name))

    def report(self) -> str:
        query = _WITH_OWNERS | {"$filter": "securityEnabled eq true", "$top": "50"}
        sample = self._graph.get("/groups", query)["value"]
        return self._names.report(_group(group, not group["owners"]) for group in sample)

    def _candidates(self, name: str) -> list[Group]:
        if group_id := self._names.id_of(name):
            return self._search(f"id eq {odata_string(group_id)}")
        return self._search(f"displayName eq {odata_string(name)} and securityEnabled eq true")

    def _look_up_ownerless(self, ids: tuple[str, ...]) -> set[str]:
        found = self._search(" or ".join(f"id eq {odata_string(group_id)}" for group_id in ids))
        return {group.id for group in found if group.named_by_admins}

    def _search(self, where: str) -> list[Group]:
        found = self._graph.items("/groups", _WITH_OWNERS | {"$filter": where})
        return [_group(group, not group["owners"]) for group in found]


def _depends_on_owners(group: Any) -> bool:
    return bool(
        group["securityEnabled"] and not (group["mailEnabled"] or group["onPremisesSyncEnabled"])
    )


def _group(group: Any, ownerless: bool) -> Group:
    """An employee who creates a group owns it, and an owner can rename one.

    A group with mail is a team, or one of Exchange's, whose owners Graph does not list.
    """
    kinds, synced = group["groupTypes"], group["onPremisesSyncEnabled"]
    of_exchange = group["mailEnabled"] and "Unified" not in kinds
    ruled = "DynamicMembership" in kinds or group["isAssignableToRole"]
    return Group(
        id=group["id"],
        name=group["displayName"],
        named_by_admins=(
            ownerless if _depends_on_owners(group) else bool(synced and group["securityEnabled"])
        ),
        changeable=not (synced or of_exchange or ruled),
    )
