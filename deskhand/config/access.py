"""The app catalog, and how long a request may take. See docs/access.md."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import PositiveFloat, StringConstraints, model_validator

from deskhand.config.base import Domain, Section
from deskhand.config.texts import has_format, placeholders

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
GroupName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Course(Section):
    name: Name  # exactly as the training system has it
    url: str
    aliases: tuple[Name, ...] = ()


class App(Section):
    name: Name
    aliases: tuple[Name, ...] = ()
    flow: Literal["manager", "automatic"] = "manager"
    group: GroupName | None = None  # with one, deskhand fulfils; without, the help desk does
    label: Name | None = None  # what the help desk's automation matches on, if not the name
    training: Name | None = None
    justification: str = ""  # what makes a reason good enough; only the judging model reads it
    guide: str = ""  # the path of a page with set-up steps
    own_sign_in: bool = False  # it has passwords and lock-outs of its own

    @property
    def needs_approval(self) -> bool:
        """When it is asked for somebody else, whose own reason cannot be judged."""
        return self.flow == "manager" or bool(self.justification)


def names_of[T: App | Course](things: Iterable[T]) -> dict[T, tuple[str, ...]]:
    return {thing: (thing.name, *thing.aliases) for thing in things}


class Thresholds(Section):
    approval_overdue_hours: PositiveFloat = 48
    manager_stalled_hours: PositiveFloat = 24
    automatic_stalled_hours: PositiveFloat = 1
    other_stalled_hours: PositiveFloat = 120


class AccessSettings(Section):
    apps: tuple[App, ...] = ()
    courses: tuple[Course, ...] = ()
    entities: dict[Domain, Name] = {}  # legal entities, by e-mail domain
    summary: str = ""
    duplicate_hours: PositiveFloat = 72
    timed: bool = True  # whether access can be asked for with an end
    warn_hours: PositiveFloat = 24
    thresholds: Thresholds = Thresholds()

    @property
    def template(self) -> str:
        return self.summary or "Access request: {label}" + (" [{entity}]" if self.entities else "")

    def summary_for(self, app: App, entity: str, name: str = "", email: str = "") -> str:
        label = app.label or app.name
        return self.template.format(label=label, entity=entity, name=name, email=email)

    def course_for(self, app: App) -> Course | None:
        return next((course for course in self.courses if course.name == app.training), None)

    @model_validator(mode="after")
    def _names_are_clear(self) -> Self:
        names = Counter(
            name for app in self.apps for name in {n.casefold() for n in (app.name, *app.aliases)}
        )
        if shared := [name for name, count in names.items() if count > 1]:
            raise ValueError(f'two apps are called "{shared[0]}", but an app has exactly one flow')
        for app in self.apps:
            if app.training and not self.course_for(app):
                raise ValueError(f'{app.name} needs "{app.training}" under [[access.courses]]')
        return self

    @model_validator(mode="after")
    def _summary_can_be_filled(self) -> Self:
        needed = {"label", "entity"} if self.entities else {"label"}
        used = placeholders(self.template)
        if missing := needed - used:
            raise ValueError(f"summary must hold {{{min(missing)}}}")
        if unknown := used - needed - {"name", "email"}:
            raise ValueError(f"summary has no {{{min(unknown)}}} to fill in")
        if has_format(self.template):
            raise ValueError("summary takes plain placeholders, with no format")
        return self
