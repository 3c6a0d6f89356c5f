"""An Atlassian site: its client, its accounts and its query strings."""

import string
from functools import cached_property
from typing import Any

from deskhand.config.connectors import AtlassianSite
from deskhand.connectors import http
from deskhand.connectors.checking import FindingError, check
from deskhand.domain.base import Check
from deskhand.domain.people import Employee
from deskhand.runtime import events, secrets
from deskhand.runtime.caching import remembered
from deskhand.text.plain import one_line

JIRA = "/rest/api/3"
DESK = "/rest/servicedeskapi"


class Site(http.JsonApi):
    def __init__(self, name: str, settings: AtlassianSite) -> None:
        self.authorization = http.basic(settings.email, settings.token)
        super().__init__(name, settings.api_url or settings.site, self.authorization, timeout=10)
        self._secret_name = secrets.name_of(settings.token)
        self._addresses: dict[str, str] = {}
        self.get_lasting = remembered(self.get)
        self.account_of = remembered(self._look_up)

    @cached_property
    def me(self) -> str:
        return str(self.get(f"{JIRA}/myself")["accountId"])

    def address_of(self, user: Any) -> str | None:
        """Where the address is hidden, we may have found the account by it before."""
        shown = (user.get("emailAddress") or "").lower()
        return shown or self._addresses.get(user.get("accountId"))

    def desk_list(self, path: str) -> list[Any]:
        def following(page: http.ResultsPage) -> str | None:
            body = page.body
            return None if body["isLastPage"] else f"{path}?start={body['start'] + body['size']}"

        return [item for page in self.pages(path, next_link=following) for item in page["values"]]

    def jira_list(self, path: str, field: str, options: str = "") -> list[Any]:
        def following(page: http.ResultsPage) -> str | None:
            end = page.body["startAt"] + len(page.body[field])
            more = page.body[field] and end < page.body["total"]
            return f"{path}?startAt={end}{options}" if more else None

        pages = self.pages(f"{path}?startAt=0{options}", next_link=following)
        return [item for page in pages for item in page[field]]

    def sign_in_check(self) -> Check:
        fix = (
            f"Check the site, the e-mail address and the secret {self._secret_name}. "
            "API tokens expire within a year. A scoped token needs api_url as well."
        )
        return check(
            f"{self.name} sign-in",
            lambda: f"Signed in as {self.get(f'{JIRA}/myself')['displayName']}.",
            fix,
        )

    def permissions_check(self, permissions: list[str], project: str = "") -> Check:
        where = f" in {project}" if project else ""

        def probe() -> str:
            query = {"permissions": ",".join(permissions)}
            query |= {"projectKey": project} if project else {}
            held = self.get(f"{JIRA}/mypermissions", query)["permissions"].values()
            if missing := ", ".join(item["name"] for item in held if not item["havePermission"]):
                raise FindingError(f"Missing: {missing}.", f"Give the account {missing}{where}.")
            return ", ".join(item["name"] for item in held)

        return check(f"{self.name} permissions{where}", probe, "Check the project's key.")

    def _look_up(self, person: Employee) -> str | None:
        found = self._search(person.email)
        exact = [user for user in found if (user.get("emailAddress") or "").lower() == person.email]
        if not exact and (hidden := [user for user in found if not user.get("emailAddress")]):
            named = [user for user in hidden if _same_name(user["displayName"], person.name)]
            longer = self._with_longer_address(person.email) if named else set()
            exact = [user for user in named if user["accountId"] not in longer]
        if len(exact) != 1:
            return None
        self._addresses[exact[0]["accountId"]] = person.email
        return str(exact[0]["accountId"])

    def _with_longer_address(self, email: str) -> set[str]:
        """The search matches prefixes, so ada@abc.com also finds a hidden ada@abc.company."""
        prefixes = [email + character for character in f".-{string.ascii_lowercase}"]
        found = events.in_parallel(self._search, prefixes)
        return {user["accountId"] for users in found for user in users}

    def _search(self, text: str) -> list[Any]:
        return list(self.get(f"{JIRA}/user/search", {"query": text}))


def jql_string(value: str) -> str:
    """A string in JQL or AQL."""
    return '"' + one_line(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _same_name(shown: str, name: str) -> bool:
    # People choose their own display name, and the search matches it as well as the address.
    words, expected = (set(text.casefold().replace(",", " ").split()) for text in (shown, name))
    return "@" not in shown and bool(words & expected)
