"""JSM Assets as the device inventory. It knows what a person has, and has no readings."""

from functools import cached_property
from typing import Any

from deskhand.config.connectors import AssetsSettings
from deskhand.connectors.atlassian.site import DESK, Site, jql_string
from deskhand.connectors.checking import FindingError, after_sign_in, check, listed
from deskhand.connectors.http import JsonApi
from deskhand.connectors.platforms import platform_of
from deskhand.domain.base import Check
from deskhand.domain.errors import RefusedError
from deskhand.domain.people import Device, Employee, Readings
from deskhand.runtime.caching import remembered
from deskhand.text.paths import segment

_MOST_OBJECTS = 500  # of one person; more means that the query did not narrow anything


class AssetsDevices:
    name = "JSM Assets"

    def __init__(self, settings: AssetsSettings) -> None:
        self._settings = settings
        self._site = Site(self.name, settings)
        self._get_lasting = remembered(lambda path: self._api.get(path))
        self._of_the_type = f"objectType = {jql_string(settings.object_type)}"

    def device(self, person: Employee) -> Device | None:
        settings = self._settings
        owner = self._site.account_of(person) if settings.owner_is == "user" else person.email
        if not owner:
            return None
        query = (
            f"{self._of_the_type} AND {jql_string(settings.owner_attribute)} = {jql_string(owner)}"
        )
        theirs = [
            item
            for item in self._objects(query)
            if owner.lower() in map(str.lower, self._values(item, settings.owner_attribute))
        ]
        if not (latest := max(theirs, key=lambda item: item["updated"], default=None)):
            return None
        system = " ".join(self._values(latest, settings.platform_attribute))
        return Device(name=latest["label"], platform=platform_of(system))

    def readings(self, person: Employee) -> Readings | None:
        return None

    def checks(self) -> list[Check]:
        fix = "Give the account the Object Viewer role in the schema. Not every plan has Assets."
        return after_sign_in(
            self._site.sign_in_check(), lambda: [check("JSM Assets objects", self._check, fix)]
        )

    @cached_property
    def _api(self) -> JsonApi:
        if not (workspaces := self._site.desk_list(f"{DESK}/assets/workspace")):
            raise RefusedError("This Atlassian site has no Assets workspace.")
        path = f"/jsm/assets/workspace/{segment(workspaces[0]['workspaceId'])}/v1"
        return JsonApi(self.name, self._settings.assets_url + path, self._site.authorization)

    def _page(self, query: str, start: int) -> Any:
        paging = {"startAt": start, "maxResults": 50, "includeAttributes": True}
        return self._api.query("/object/aql", json={"qlQuery": query}, params=paging)

    def _objects(self, query: str) -> list[Any]:
        objects: list[Any] = []
        while len(objects) < _MOST_OBJECTS:
            page = self._page(query, len(objects))
            objects += page["values"]
            if page["isLast"] or not page["values"]:
                return objects
        raise RefusedError(f"Assets lists more than {_MOST_OBJECTS} devices for one person.")

    def _attribute_ids(self, item: Any) -> dict[str, str]:
        path = f"/objecttype/{segment(item['objectType']['id'])}/attributes"
        attributes = self._get_lasting(path)
        return {attribute["name"]: attribute["id"] for attribute in attributes}

    def _values(self, item: Any, name: str) -> list[str]:
        wanted = self._attribute_ids(item).get(name)
        return [
            str(text)
            for attribute in item["attributes"]
            if attribute["objectTypeAttributeId"] == wanted
            for value in attribute["objectAttributeValues"]
            for text in (value.get("displayValue"), value.get("searchValue"))
            if text
        ]

    def _check(self) -> str:
        settings = self._settings
        if not (objects := self._page(self._of_the_type, 0)["values"]):
            fix = "Set connectors.assets.object_type to the type that holds people's computers."
            raise FindingError(f"No object of type {settings.object_type} is visible.", fix)
        names = self._attribute_ids(objects[0])
        detail = f"{settings.object_type} has the attributes {listed(names)}"
        if not {settings.owner_attribute, settings.platform_attribute} <= names.keys():
            fix = "Set connectors.assets.owner_attribute and platform_attribute to two of them."
            raise FindingError(detail, fix)
        return detail
