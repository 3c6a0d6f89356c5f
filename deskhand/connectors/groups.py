"""Which group a name means. A name opens pages and apps, so choosing one must give nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from deskhand.config.access import App
from deskhand.connectors.checking import FindingError, check, listed
from deskhand.domain.base import Check
from deskhand.domain.errors import RefusedError, UnknownGroupError
from deskhand.ports.connectors import Directory


@dataclass(frozen=True)
class Group:
    id: str
    name: str
    named_by_admins: bool  # no employee can create or rename it
    changeable: bool  # we can change its members


@dataclass(frozen=True)
class GroupNames:
    system: str
    setting: str  # where `ids` come from
    ids: Mapping[str, str]

    def id_of(self, name: str) -> str | None:
        return next((id_ for key, id_ in self.ids.items() if _same(key, name)), None)

    def of(self, groups: Sequence[Group]) -> frozenset[str]:
        """The names that count for a member of these groups."""
        by_id = {key for key, id_ in self.ids.items() if any(_same(g.id, id_) for g in groups)}
        by_name = {g.name for g in groups if g.named_by_admins and not self.id_of(g.name)}
        return frozenset(by_id | by_name)

    def to_join(self, name: str, candidates: Sequence[Group]) -> str:
        group = self._one(name, candidates)
        if not (group.named_by_admins or self.id_of(name)):
            raise RefusedError(
                f"Employees may have named the group “{name}”. Give its id in {self.setting}."
            )
        if not group.changeable:
            raise RefusedError(f"{self.system} does not let us change the members of “{name}”.")
        return group.id

    def to_leave(self, name: str, candidates: Sequence[Group]) -> str:
        """Access is taken away even if its group has since stopped counting."""
        return self._one(name, candidates).id

    def report(self, sample: Iterable[Group]) -> str:
        """For `doctor`."""
        given = {id_.casefold() for id_ in self.ids.values()}
        groups = [group for group in sample if group.id.casefold() not in given]
        if ignored := [f"{g.name} ({g.id})" for g in groups if not g.named_by_admins]:
            raise FindingError(
                f"Employees can name these groups, so they open no page or app: {listed(ignored)}",
                f"If an audience or an app needs one, give its id in {self.setting}.",
                "warning",
            )
        return f"Groups include: {listed([*self.ids, *(group.name for group in groups)])}"

    def _one(self, name: str, candidates: Sequence[Group]) -> Group:
        if id_ := self.id_of(name):
            found = [group for group in candidates if _same(group.id, id_)]
        else:
            found = [group for group in candidates if _same(group.name, name)]
            found = [group for group in found if group.named_by_admins] or found
            found = [group for group in found if group.changeable] or found
        if len(found) != 1:
            refusal = RefusedError if found else UnknownGroupError
            raise refusal(f"{self.system} has {len(found) or 'no'} groups named “{name}”.")
        return found[0]


def catalog_checks(directory: Directory, apps: Iterable[App]) -> list[Check]:
    groups = sorted({app.group for app in apps if app.group})

    def probe() -> str:
        refusals = []
        for group in groups:
            try:
                directory.check_group(group)
            except RefusedError as refusal:
                refusals.append(str(refusal))
        if refusals:
            fix = "Give each of these apps another group, or none, so that it goes by ticket."
            raise FindingError(" ".join(dict.fromkeys(refusals)), fix)
        return "Each can be granted."

    return [check("App groups", probe, "Try again later.")] if groups else []


def _same(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()
