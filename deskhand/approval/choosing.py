"""Who is asked to approve: never the requester, the person concerned, or an earlier approver."""

from collections.abc import Iterator, Sequence
from itertools import batched, islice

from deskhand.domain.errors import RefusedError, UnknownGroupError
from deskhand.domain.people import Employee
from deskhand.domain.steps import groups_in
from deskhand.runtime import events
from deskhand.runtime.services import Services
from deskhand.store.cases import Case

_MOST = 10  # of a group, who are asked at once
_MOST_LOOKED_UP = 100  # each takes a call, and none counts in a group that an employee named
_LEVELS = 5


def approvers_for(services: Services, case: Case, by: Sequence[str]) -> list[Employee]:
    """Any one of them can decide. Raises `RefusedError` if a group cannot be read."""
    found = {each.email: each for rule in by for each in _named_by(services, case, rule)}
    return list(found.values())


def eligible(services: Services, case: Case, email: str | None) -> Employee | None:
    person = _employed(services, email)
    return person if person and not _is_involved(case, person) else None


def _named_by(services: Services, case: Case, rule: str) -> Iterator[Employee]:
    if rule == "manager":
        yield from _manager(services, case)
    elif groups := groups_in([rule], services.config.company.hr_group):
        [group] = groups
        yield from islice(_eligible_in(services, case, group), _MOST)
    else:
        yield from _each(services, case, case.owners if rule == "owner" else [rule.lower()])


def _manager(services: Services, case: Case) -> Iterator[Employee]:
    """A manager who asked, or has approved already, is passed over for their own."""
    person = _employed(services, case.subject.email)
    for _ in range(_LEVELS):
        if not (person := _employed(services, person.manager_email if person else None)):
            return
        if not _is_involved(case, person):
            yield person
            return


def _eligible_in(services: Services, case: Case, group: str) -> Iterator[Employee]:
    for emails in batched(_members(services, group)[:_MOST_LOOKED_UP], _MOST):
        # The directory decides which names count, since employees can name some groups.
        yield from (each for each in _each(services, case, emails) if each.is_in(group))


def _members(services: Services, group: str) -> list[str]:
    directory = services.connectors.directory
    try:
        return sorted(directory.members(group)) if directory else []
    except UnknownGroupError:
        return []


def _each(services: Services, case: Case, emails: Sequence[str]) -> list[Employee]:
    found = events.in_parallel(lambda email: eligible(services, case, email), emails)
    return [person for person in found if person]


def _employed(services: Services, email: str | None) -> Employee | None:
    try:
        return services.employee(email) if email else None
    except RefusedError:
        return None


def _is_involved(case: Case, person: Employee) -> bool:
    return person.id in (case.asker.person.id, case.subject.id) or person.email in case.approvers
