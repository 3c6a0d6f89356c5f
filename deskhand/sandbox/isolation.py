"""What the demo and the drill put in place of a company's own systems."""

from typing import Any

from deskhand.config.connectors import ConnectorSettings
from deskhand.config.schema import Config
from deskhand.config.search import SearchSettings
from deskhand.config.services import ApiSettings
from deskhand.config.sources import FolderSettings


def isolated(own: Config, *more_sources: FolderSettings) -> dict[str, Any]:
    """The sections of a config that say where its systems are, with none beyond this machine."""
    folders = (source for source in own.sources if isinstance(source, FolderSettings))
    return {
        "apis": {
            name: ApiSettings(sandbox=True, title=api.title) for name, api in own.apis.items()
        },
        "connectors": ConnectorSettings(**dict.fromkeys(ConnectorSettings.model_fields, "sandbox")),
        "search": SearchSettings(kind="embedded"),
        "sources": (*folders, *more_sources),
    }
