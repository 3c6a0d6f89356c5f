"""Jira Cloud as the ticket system."""

from typing import Any

from deskhand.config.connectors import JiraQueue, JiraSettings
from deskhand.connectors.atlassian import stamps
from deskhand.connectors.atlassian.filing import IssueFiling
from deskhand.connectors.atlassian.forms import JiraField, RequestForm
from deskhand.connectors.atlassian.site import JIRA
from deskhand.connectors.checking import listed


class JiraTickets(IssueFiling[JiraQueue]):
    name = "Jira"
    section = "jira"
    stamps_on_create = True

    def __init__(self, settings: JiraSettings) -> None:
        super().__init__(settings, settings.queues)

    def _project(self, queue: JiraQueue) -> str:
        return queue.project

    def _is_of_kind(self, issue: Any, queue: JiraQueue) -> bool:
        return (issue["fields"].get("issuetype") or {}).get("id") == queue.issue_type

    def _queue_fields(self) -> list[str]:
        return ["issuetype", *super()._queue_fields()]

    def _read_form(self, queue: JiraQueue) -> RequestForm:
        path = f"{JIRA}/issue/createmeta/{queue.project}/issuetypes/{queue.issue_type}"
        fields = {
            field["fieldId"]: JiraField(
                name=field["name"],
                needed=field["required"] and not field.get("hasDefaultValue"),
                choices=tuple(
                    choice.get("value") or choice.get("name", "")
                    for choice in field.get("allowedValues") or []
                ),
                schema=field.get("schema") or {},
            )
            for field in self.site.jira_list(path, "fields")
        }
        return RequestForm(fields, on_behalf="reporter" in fields)

    def _submit(self, queue: JiraQueue, fields: dict[str, Any], stamp: stamps.Stamp) -> str:
        fields = fields | {"project": {"key": queue.project}, "issuetype": {"id": queue.issue_type}}
        if stamp.account:
            fields["reporter"] = {"id": stamp.account}
        properties = [{"key": stamps.PROPERTY, "value": stamp.model_dump()}]
        created = self.site.post(f"{JIRA}/issue", {"fields": fields, "properties": properties})
        return str(created["key"])

    def _choices(self) -> str:
        options = "&action=create&expand=issueTypes"
        return listed(
            f"project {project['key']} has issue types "
            + ", ".join(f"{kind['id']} ({kind['name']})" for kind in project["issueTypes"])
            for project in self.site.jira_list(f"{JIRA}/project/search", "values", options)
        )
