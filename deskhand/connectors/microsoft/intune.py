"""Intune as the device inventory. It knows disk space and compliance, as of the last check-in."""

from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import SecretStr

from deskhand.config.connectors import MicrosoftSettings
from deskhand.connectors.checking import after_sign_in
from deskhand.connectors.http import odata_string
from deskhand.connectors.microsoft.graph import Graph
from deskhand.connectors.platforms import COMPUTERS, platform_of
from deskhand.domain.base import Check
from deskhand.domain.people import Device, DiskKey, Employee, Readings
from deskhand.text.paths import segment

_DEVICES = "/deviceManagement/managedDevices"
# Named one by one, so that we are never sent the activation lock's bypass code.
_FIELDS = (
    "deviceName,operatingSystem,userPrincipalName,lastSyncDateTime,complianceState,"
    "totalStorageSpaceInBytes,freeStorageSpaceInBytes,azureADDeviceId"
)
_KEYS = "/informationProtection/bitlocker/recoveryKeys"
_AUDITED_AS = {"User-Agent": "deskhand", "ocp-client-name": "deskhand"}
_STALE_AFTER = timedelta(days=2)


class IntuneDevices:
    name = "Intune"

    def __init__(self, settings: MicrosoftSettings) -> None:
        self._graph = Graph(self.name, settings)

    def device(self, person: Employee) -> Device | None:
        if not (record := self._computer(person)):
            return None
        return Device(name=record["deviceName"], platform=platform_of(record["operatingSystem"]))

    def readings(self, person: Employee) -> Readings | None:
        if not (record := self._computer(person)):
            return None
        if datetime.now(UTC) - _last_seen(record) > _STALE_AFTER:
            return Readings(device=record["deviceName"])
        # Intune gives 0 for a size that it has not collected.
        total, free = record["totalStorageSpaceInBytes"], record["freeStorageSpaceInBytes"]
        return Readings(
            device=record["deviceName"],
            disk_percent=round(100 * (1 - free / total), 1) if total and free else None,
            compliant={"compliant": True, "noncompliant": False}.get(record["complianceState"]),
        )

    def disk_keys(self, person: Employee) -> list[DiskKey]:
        """The permission covers every device, so whose it is is checked here and nowhere else."""
        keys = []
        for record in self._computers(person):
            if (device := record.get("azureADDeviceId") or "").strip("0-"):
                where = {"$filter": f"deviceId eq {odata_string(device)}"}
                found = self._graph.items(_KEYS, where, headers=_AUDITED_AS)
                own = (key for key in found if key["deviceId"].lower() == device.lower())
                keys += [DiskKey(id=key["id"], device=record["deviceName"]) for key in own]
        return keys

    def reveal(self, key: DiskKey) -> SecretStr:
        path = f"{_KEYS}/{segment(key.id)}"
        return SecretStr(self._graph.get(path, {"$select": "key"}, headers=_AUDITED_AS)["key"])

    def checks(self) -> list[Check]:
        graph, devices = self._graph, f"{_DEVICES}?$top=1&$select=id"
        return after_sign_in(
            graph.sign_in_check(),
            lambda: [
                graph.permission_check("users", "/users?$top=1", "User.Read.All"),
                graph.permission_check(
                    "devices", devices, "DeviceManagementManagedDevices.Read.All"
                ),
                graph.token_check(
                    "BitLocker keys", ["BitlockerKey.Read.All"], "Until then no key is sent."
                ),
            ],
        )

    def _computer(self, person: Employee) -> Any:
        return max(self._computers(person), key=_last_seen, default=None)

    def _computers(self, person: Employee) -> list[Any]:
        if not (user := self._graph.user(person.email)):
            return []
        owner = user["userPrincipalName"]
        query = {"$filter": f"userPrincipalName eq {odata_string(owner)}", "$select": _FIELDS}
        return [
            record
            for record in self._graph.items(_DEVICES, query)
            if (record["userPrincipalName"] or "").lower() == owner.lower()  # filters are patchy
            and platform_of(record["operatingSystem"]) in COMPUTERS
        ]


def _last_seen(record: Any) -> datetime:
    return datetime.fromisoformat(record["lastSyncDateTime"])
