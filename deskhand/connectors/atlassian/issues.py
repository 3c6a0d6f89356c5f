"""What Jira and Jira Service Management share, which is everything after an issue is created."""

import re
from abc import ABC, abstractmethod
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

from deskhand.config.connectors import JiraSite
from deskhand.connectors import ticketing
from deskhand.connectors.atlassian import adf, handing_back, stamps
from deskhand.connectors.atlassian.outcomes import outcome, says
from deskhand.connectors.atlassian.site import JIRA, Site, jql_string
from deskhand.domain.errors import RefusedError
from deskhand.domain.people import Employee
from deskhand.domain.tickets import Comment, PastTicket, Queue, Ticket
from deskhand.text.paths import segment

_FIELDS = "summary,description,status,resolution,reporter,creator,project,priority,created,updated"
_PROPERTIES = f"{stamps.PROPERTY},{stamps.WITHDRAWN}"


class Issues(ABC):
    name: str

    def __init__(self, settings: JiraSite) -> None:
        self.settings = settings
        self.site = Site(self.name, settings)

    @abstractmethod
    def projects(self) -> set[str]:
        """The keys of the projects that the queues are in."""

    @abstractmethod
    def _queue_of(self, issue: Any) -> Queue | None:
        """Where it is now, whatever our stamp says."""

    @abstractmethod
    def _queue_fields(self) -> list[str]:
        """The fields that tell the queues of one project apart."""

    def _extra_fields(self) -> list[str]:
        return []

    def _approvals(self, issue: Any) -> list[Any]:
        return []

    def recognises(self, key: str) -> bool:
        return re.fullmatch(r"[A-Za-z][A-Za-z0-9_]+-[0-9]+", key) is not None

    def get(self, key: str) -> Ticket | None:
        issue = self._issue(key)
        return self._ticket(issue) if issue else None

    def find(self, reference: str) -> Ticket | None:
        phrase = _phrase(ticketing.checked_reference(reference))
        found = self._search(f"creator = currentUser() AND text ~ {phrase}")
        keys = [ticket.key for ticket in found if ticket.reference == reference]
        return self.get(keys[-1]) if keys else None

    def owned_by(self, person: Employee) -> list[Ticket]:
        whose = f"reporter = currentUser() AND text ~ {_phrase(person.email)}"
        if account := self.site.account_of(person):
            whose = f"reporter = {jql_string(account)} OR ({whose})"
        when = f"statusCategory != Done OR updated >= -{ticketing.RECENT.days}d"
        found = self._search(f"{self._at_the_desk()} AND ({whose}) AND ({when})")
        return ticketing.current_for(person, found)

    def created_between(self, start: datetime, end: datetime) -> list[Ticket]:
        low, high = start - ticketing.ANY_TIME_ZONE, end + ticketing.ANY_TIME_ZONE
        found = self._search(f"{self._at_the_desk()} AND {_created(low, high)}")
        return [ticket for ticket in found if start <= ticket.created < end]

    def history(self, start: datetime, end: datetime) -> list[PastTicket]:
        jql = f"{self._at_the_desk()} AND statusCategory = Done AND {_created(start, end)}"
        found = self._found(jql, "security")
        return [self._past(i) for i in found if outcome(i, [], self.settings)["state"] == "done"]

    def comments(self, key: str) -> list[Comment]:
        options = "&orderBy=created&expand=properties"
        found = self.site.jira_list(f"{path_of(key)}/comment", "comments", options)
        public = [c for c in found if c.get("jsdPublic") is True and not c.get("visibility")]
        if not public:
            return []
        reporter = self.site.get(path_of(key), {"fields": "reporter"})["fields"].get("reporter")
        return [self._comment(comment, (reporter or {}).get("accountId")) for comment in public]

    def comment(self, key: str, author: Employee, text: str) -> None:
        self.add_comment(key, f"{ticketing.named(author)} wrote:\n\n{text}")
        self.hand_back(key)

    def hand_back(self, key: str) -> None:
        work = partial(handing_back.hand_back, self.site, path_of(key), self.settings)
        ticketing.after_write(key, "hand back", work)

    def add_comment(self, key: str, text: str) -> None:
        properties = [{"key": stamps.PROPERTY, "value": {"ours": True}}]
        body = {"body": adf.document(text), "properties": properties}
        self.site.post(f"{path_of(key)}/comment", body)

    def attach(self, key: str, name: str, content: bytes) -> None:
        self.site.write(
            "POST",
            f"{path_of(key)}/attachments",
            files={"file": (name, content)},
            headers={"X-Atlassian-Token": "no-check"},
        )

    def cancel(self, key: str) -> None:
        if not ticketing.can_be_cancelled(key, self.get(key)):
            return
        path, words = f"{path_of(key)}/transitions", self.settings.cancelled_names
        offered = self.site.get(path, {"expand": "transitions.fields"})["transitions"]
        ways = [
            way
            for word in words
            for way in offered
            if says([word], way["name"], way["to"]["name"])
            and way["to"]["statusCategory"]["key"] == "done"
        ]
        if not ways:
            raise RefusedError(f"The workflow of {key} has no way to cancel it from here.")
        # The workflow may well end at Resolved, which would read as delivered.
        properties = [{"key": stamps.WITHDRAWN, "value": {"withdrawn": True}}]
        body: dict[str, Any] = {"transition": {"id": ways[0]["id"]}, "properties": properties}
        resolutions = ways[0].get("fields", {}).get("resolution", {}).get("allowedValues", [])
        for word in (*self.settings.declined_names, *reversed(words)):
            if fitting := [item for item in resolutions if says([word], item["name"])]:
                body["fields"] = {"resolution": {"id": fitting[0]["id"]}}
        self.site.post(path, body)

    def make_urgent(self, key: str) -> None:
        if not ticketing.existing(key, self.get(key)).urgent:
            priority = {"name": self.settings.urgent_priority}
            self.site.put(path_of(key), {"fields": {"priority": priority}})

    def reopen(self, key: str) -> None:
        if ticketing.can_be_reopened(key, self.get(key)):
            handing_back.reopen(self.site, path_of(key), self.settings)

    def link(self, key: str) -> str:
        return f"{self.settings.site}/browse/{key}"

    def all_fields(self) -> dict[str, Any]:
        """The schema of each of the site's fields, by id."""
        fields = self.site.get_lasting(f"{JIRA}/field")
        return {field["id"]: field.get("schema") or {} for field in fields}

    def _at_the_desk(self) -> str:
        projects = ", ".join(map(jql_string, sorted(self.projects())))
        return f"(project in ({projects}) OR creator = currentUser())"  # agents move tickets

    def _issue(self, key: str) -> Any:
        if not self.recognises(key):
            return None
        fields = ",".join([_FIELDS, *self._queue_fields()])
        return self.site.find(path_of(key), {"fields": fields, "properties": _PROPERTIES})

    def _search(self, jql: str) -> list[Ticket]:
        return ticketing.newest_first(map(self._ticket, self._found(jql)))

    def _found(self, jql: str, *more_fields: str) -> list[Any]:
        query = {
            "jql": f"{jql} ORDER BY created DESC",
            "fields": ",".join(
                [_FIELDS, *self._queue_fields(), *self._extra_fields(), *more_fields]
            ),
            "properties": _PROPERTIES,
            "maxResults": "100",
        }
        path = f"{JIRA}/search/jql"
        pages = self.site.pages(path, query, next_link=lambda p: _following(path, query, p.body))
        return [issue for page in pages for issue in page["issues"]]

    def _past(self, issue: Any) -> PastTicket:
        fields, queue = issue["fields"], self._queue_of(issue)
        stamp, summary = stamps.read(issue, self.site.me)
        theirs = fields.get("description") and not stamp.reference  # ours is mostly our own words
        return PastTicket(
            summary=summary,
            description=adf.plain_text(fields["description"]) if theirs else "",
            team=queue or fields["project"]["key"],
            restricted=bool(fields.get("security")) or ticketing.is_restricted(queue, stamp.queue),
        )

    def _is_urgent(self, priority: Any) -> bool:
        urgent = (self.settings.urgent_priority, *self.settings.higher_priorities)
        return (priority or {}).get("name", "").casefold() in map(str.casefold, urgent)

    def _comment(self, comment: Any, reporter: str | None) -> Comment:
        author = comment.get("author") or {}
        our_account = author.get("accountId") == self.site.me
        stamped = any(item["key"] == stamps.PROPERTY for item in comment.get("properties") or [])
        return Comment(
            id=comment["id"],
            author=author.get("displayName", "The help desk"),
            text=adf.plain_text(comment["body"]),
            at=datetime.fromisoformat(comment["created"]),
            ours=our_account and stamped,
            by_requester=bool(reporter) and author.get("accountId") == reporter and not our_account,
        )

    def _ticket(self, issue: Any) -> Ticket:
        fields = issue["fields"]
        stamp, summary = stamps.read(issue, self.site.me)
        reporter = fields.get("reporter") or {}
        # An agent may have changed the reporter since, and then the stamp no longer holds.
        as_filed = stamp.requester and reporter.get("accountId") == (stamp.account or self.site.me)
        address = self.site.address_of(reporter)
        if as_filed and not (stamp.account and address):
            address = stamp.requester
        return Ticket.model_validate(
            {
                "key": issue["key"],
                "url": self.link(issue["key"]),
                "summary": summary,
                "requester_email": address,
                "status": fields["status"]["name"],
                "queue": stamp.queue or self._queue_of(issue),
                "urgent": self._is_urgent(fields.get("priority")),
                "reference": stamp.reference,
                "created": datetime.fromisoformat(fields["created"]),
                "updated": datetime.fromisoformat(fields["updated"]),
                "on_behalf": not as_filed or stamp.account is not None,
                "details_missing": stamp.details_missing,
                **outcome(issue, self._approvals(issue), self.settings),
            }
        )


def path_of(key: str) -> str:
    return f"{JIRA}/issue/{segment(key.upper())}"


def _created(start: datetime, end: datetime) -> str:
    return f'created >= "{start:%Y-%m-%d %H:%M}" AND created <= "{end:%Y-%m-%d %H:%M}"'


def _phrase(text: str) -> str:
    return jql_string('"' + re.sub(r'["\\]', " ", text) + '"')


def _following(path: str, query: dict[str, str], body: Any) -> str | None:
    if body.get("isLast") or not body.get("nextPageToken"):
        return None
    return f"{path}?{urlencode(query | {'nextPageToken': body['nextPageToken']})}"
