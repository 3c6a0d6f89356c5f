"""Jira Service Management as the ticket system. The account must be an agent."""

from typing import Any

from deskhand.config.connectors import JsmQueue, JsmSettings
from deskhand.connectors.atlassian.filing import IssueFiling
from deskhand.connectors.atlassian.forms import JiraField, RequestForm, holds
from deskhand.connectors.atlassian.site import DESK
from deskhand.connectors.atlassian.stamps import Stamp
from deskhand.connectors.checking import listed
from deskhand.connectors.http import tolerating
from deskhand.domain.tickets import Ticket

_APPROVALS_FIELD = "com.atlassian.servicedesk.approvals-plugin:sd-approvals"
_REQUEST_TYPE_FIELD = "com.atlassian.servicedesk:vp-origin"


class JsmTickets(IssueFiling[JsmQueue]):
    name = "Jira Service Management"
    section = "jsm"
    stamps_on_create = False

    def __init__(self, settings: JsmSettings) -> None:
        super().__init__(settings, settings.queues)

    def get(self, key: str) -> Ticket | None:
        ticket = super().get(key)
        if not ticket or (ticket.requester_email and ticket.queue):
            return ticket
        # The desk's own view has the request type, and shows agents an address that Jira hides.
        if not (request := self.site.find(f"{DESK}/request/{ticket.key}")):
            return ticket
        kind = request.get("requestTypeId")
        queues = (name for name, queue in self.queues.items() if queue.request_type == kind)
        address = self.site.address_of(request.get("reporter") or {})
        return ticket.model_copy(
            update={
                "requester_email": ticket.requester_email or address,
                "queue": ticket.queue or next(queues, None),
            }
        )

    def link(self, key: str) -> str:
        """Employees can open the portal, but mostly not Jira itself."""
        project = key.rpartition("-")[0]
        for queue in self.queues.values():
            if self._project(queue) == project:
                return (
                    f"{self.settings.site}/servicedesk/customer/portal/{queue.service_desk}/{key}"
                )
        return super().link(key)

    def _project(self, queue: JsmQueue) -> str:
        path = f"{DESK}/servicedesk/{queue.service_desk}"
        return str(self.site.get_lasting(path)["projectKey"])

    def _extra_fields(self) -> list[str]:
        """A search can bring each request's approvals along, which saves a call for each."""
        return self._custom_fields(_APPROVALS_FIELD) + self._custom_fields(_REQUEST_TYPE_FIELD)

    def _custom_fields(self, kind: str) -> list[str]:
        return [key for key, schema in self.all_fields().items() if schema.get("custom") == kind]

    def _is_of_kind(self, issue: Any, queue: JsmQueue) -> bool:
        wanted = {"requestType": {"id": queue.request_type}}
        return any(holds(value, wanted) for value in issue["fields"].values())

    def _approvals(self, issue: Any) -> list[Any]:
        fields = issue["fields"]
        if brought := [key for key in self._custom_fields(_APPROVALS_FIELD) if key in fields]:
            return [approval for key in brought for approval in fields[key] or []]
        with tolerating(404):  # an issue that is not a request
            return self.site.desk_list(f"{DESK}/request/{issue['key']}/approval")
        return []

    def _read_form(self, queue: JsmQueue) -> RequestForm:
        path = f"{DESK}/servicedesk/{queue.service_desk}/requesttype/{queue.request_type}/field"
        form = self.site.get(path)
        fields = {
            field["fieldId"]: JiraField(
                name=field["name"],
                needed=field["required"] and not field.get("defaultValues"),
                choices=tuple(choice["label"] for choice in field.get("validValues") or []),
                schema=field.get("jiraSchema") or {},
            )
            for field in form["requestTypeFields"]
            if field.get("visible", True)
        }
        return RequestForm(fields, on_behalf=form["canRaiseOnBehalfOf"])

    def _submit(self, queue: JsmQueue, fields: dict[str, Any], stamp: Stamp) -> str:
        request = {
            "serviceDeskId": queue.service_desk,
            "requestTypeId": queue.request_type,
            "requestFieldValues": fields,
            "isAdfRequest": True,  # a string would be read as wiki markup
        }
        if stamp.account:
            request["raiseOnBehalfOf"] = stamp.account
        return str(self.site.post(f"{DESK}/request", request)["issueKey"])

    def _choices(self) -> str:
        return listed(
            f"service desk {desk['id']} ({desk['projectName']}) has request types "
            + ", ".join(
                f"{kind['id']} ({kind['name']})"
                for kind in self.site.desk_list(f"{DESK}/servicedesk/{desk['id']}/requesttype")
            )
            for desk in self.site.desk_list(f"{DESK}/servicedesk")
        )
