"""What `deskhand doctor` asks of the APIs and the groups that services use. It only reads."""

from collections.abc import Callable, Collection, Iterable
from functools import partial

from deskhand.config.schema import Config
from deskhand.config.service_templates import names_in
from deskhand.config.services import Lookup, Service
from deskhand.connectors.checking import FindingError, after_sign_in, check
from deskhand.domain.base import Check
from deskhand.domain.errors import RefusedError
from deskhand.domain.steps import groups_in
from deskhand.features.services import calls
from deskhand.features.services.groups import add_to_group
from deskhand.ports.connectors import Directory
from deskhand.runtime import events
from deskhand.runtime.services import Services

_MOST_GROUPS, _AT_ONCE = 25, 4  # each takes several calls


def api_checks(services: Services, name: str, offered: Collection[Service]) -> list[Check]:
    """Only a look-up that needs nobody's answers can be tried."""
    [credentials] = services.apis[name].checks()
    if services.config.apis[name].sandbox:
        return [credentials]
    lookups = {
        (lookup.call, lookup.items): lookup
        for service in offered
        for lookup in service.lookups.values()
        if lookup.api == name and not any(names_in(lookup.call))
    }
    if not lookups and credentials.result == "ok":
        untried = f"{credentials.detail} It was not called: it has no look-up with a fixed address."
        return [credentials.model_copy(update={"detail": untried})]

    def tried(lookup: Lookup) -> Check:
        def probe() -> str:
            calls.one_item(services, lookup.model_copy(update={"where": {}, "keep_minutes": 0}), {})
            return "It answered with a list."

        fix = f"Check the url and the secrets of [apis.{name}], and the look-up's call and items."
        return check(f"{credentials.name}: {lookup.call}", probe, fix)

    return after_sign_in(credentials, lambda: list(map(tried, lookups.values())))


def group_checks(directory: Directory, config: Config, offered: Collection[Service]) -> list[Check]:
    """Warnings, since a request that meets one of these still reaches a person."""
    rules = (rule for service in offered for each in service.approvals for rule in each.by)
    approving = groups_in(rules, config.company.hr_group)
    joins = any(deed.tool == add_to_group.name for each in offered for _, deed in each.deeds())
    listed = (str(each.details.get("group", "")) for each in config.lists.get("groups", ()))
    return [
        *_each_group(
            "Groups that approve",
            approving,
            partial(_has_members, directory),
            "Correct the name, or let the directory's account read the group's members.",
        ),
        *_each_group(
            "Groups to join",
            listed if joins else (),
            partial(_can_be_joined, directory),
            "Correct [[lists.groups]], or let the directory's account read groups and their roles.",
        ),
    ]


def _has_members(directory: Directory, group: str) -> None:
    if not directory.members(group):
        raise RefusedError(f"“{group}” has no members that we can see.")


def _can_be_joined(directory: Directory, group: str) -> None:
    if (privileged := directory.reach_of(group).privileged) is None:
        raise RefusedError(f"The roles of “{group}” cannot be read, so joining goes by ticket.")
    if privileged:
        raise RefusedError(f"“{group}” gives an administrator's role, so nobody can ask to join.")


def _each_group(
    name: str, named: Iterable[str], try_group: Callable[[str], None], fix: str
) -> list[Check]:
    groups = list(dict.fromkeys(filter(None, named)))

    def refusal(group: str) -> str:
        try:
            try_group(group)
        except RefusedError as error:
            return str(error)
        return ""

    def probe() -> str:
        refusals = events.in_parallel(refusal, tried := groups[:_MOST_GROUPS], _AT_ONCE)
        if found := " ".join(dict.fromkeys(filter(None, refusals))):
            raise FindingError(found, fix, "warning")
        return f"{len(tried)} of {len(groups)} were tried, and can be used."

    return [check(name, probe, fix, needed=False)] if groups else []
