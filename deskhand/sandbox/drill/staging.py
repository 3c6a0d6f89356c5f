"""A copy of a company's config that keeps its rules and can reach nothing of the company's."""

from pathlib import Path

from deskhand.config.policy import Company, Switches
from deskhand.config.schema import Config
from deskhand.config.services import Service
from deskhand.config.sources import FolderSettings
from deskhand.domain.errors import InputError
from deskhand.sandbox.drill.mcp_stand_in import without_address
from deskhand.sandbox.isolation import isolated

PAGES = FolderSettings(name="deskhand-drill", path=Path(__file__).parent / "pages")
_NEVER = 10**6
_LISTED_CAST = 2000


def staged(config: Config) -> Config:
    """Sections are copied by name, so one that is added to the config later stays out."""
    web = config.web and config.web.model_copy(update={"issuer": "https://login.drill.invalid"})
    return Config(
        company=_admitting_cast(config),
        # The drill types faster, and reports the same trouble more often, than any real crowd.
        policy=config.policy.model_copy(update={"messages_per_minute": _NEVER}),
        outages=config.outages.model_copy(update={"people": _NEVER}),
        retention=config.retention,
        console=config.console,
        access=config.access,
        examples=config.examples,
        workflows=config.workflows,
        services={name: _without_cache(each) for name, each in config.services.items()},
        lists=config.lists,
        queues=config.queues,
        mcp=without_address(config.mcp),
        rewordings=config.rewordings,
        web=web,  # whether there is a sign-in decides who can use a mailed link
        switches=Switches(live=("*",)),
        **isolated(config, PAGES),
    )


def _without_cache(service: Service) -> Service:
    """The cast grows with each scenario."""
    fresh = {
        name: each.model_copy(update={"keep_minutes": 0}) for name, each in service.lookups.items()
    }
    return service.model_copy(update={"lookups": fresh})


def cast_address(config: Config, number: int) -> str:
    return f"drill{number}@{_home_domain(config)}"


def _home_domain(config: Config) -> str:
    company = config.company
    domains = company.allowed_domains or [e.rpartition("@")[2] for e in company.allowed_people]
    if not domains:
        raise InputError(
            "Nobody may use this desk, so there is nothing to drill. "
            "Set company.allowed_domains or company.allowed_people."
        )
    return next((domain for domain in domains if domain in config.access.entities), domains[0])


def _admitting_cast(config: Config) -> Company:
    """Where people are listed one by one, so is the cast: their domain stays closed."""
    company = config.company
    if company.allowed_domains:
        return company
    cast = (cast_address(config, number) for number in range(_LISTED_CAST))
    return company.model_copy(update={"allowed_people": (*company.allowed_people, *cast)})
