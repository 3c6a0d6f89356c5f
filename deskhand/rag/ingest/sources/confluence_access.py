"""Who may read a Confluence page: its space's viewers, narrowed by every restriction above it."""

from collections.abc import Iterable
from functools import cache

from deskhand.config.sources import ConfluenceSettings
from deskhand.domain.errors import InputError
from deskhand.domain.knowledge import EVERYONE, Audience
from deskhand.rag.ingest.documents.converted import LeftOutError, rule_of
from deskhand.rag.ingest.sources.confluence_api import ConfluenceApi, ConfluenceReaders, WikiPage


class ConfluenceAccess:
    """Remembers Confluence's answers, so it serves one listing only."""

    def __init__(
        self, api: ConfluenceApi, settings: ConfluenceSettings, pages: Iterable[WikiPage] = ()
    ) -> None:
        self._api = api
        self._pages = {page.id: page for page in pages}
        self._excluded = frozenset(settings.exclude)
        self._everyone = frozenset(rule_of(settings.everyone))
        self._renamed = {name.casefold(): other for name, other in settings.groups.items()}
        self._restriction = cache(api.restriction)
        self._ancestors = cache(api.ancestors)
        self._group_name = cache(api.group_name)
        self._email_of = cache(api.email_of)
        self.space_audience = cache(self._space_audience)

    def audience(self, page: WikiPage) -> Audience:
        """`RefusedError` if Confluence will not say."""
        lineage = self._lineage(page)
        if self._excluded.intersection(lineage):
            raise LeftOutError("the source's `exclude` keeps it out of answers")
        audience = self.space_audience(page.space_id)
        for readers in map(self._restriction, lineage):
            if readers.groups or readers.emails:
                audience += self._rule(readers)
        if not all(audience):
            raise InputError(
                "Confluence does not give its readers' e-mail addresses, so the page is closed "
                "to everyone; grant access to a group"
            )
        return tuple(sorted(set(audience)))

    def _lineage(self, page: WikiPage) -> list[str]:
        ids = [page.id]
        while page.parent_id in self._pages and page.parent_id not in ids:
            page = self._pages[page.parent_id]
            ids.append(page.id)
        return ids + (self._ancestors(page) if page.parent_id else [])

    def _space_audience(self, space_id: str) -> Audience:
        principals = list(dict.fromkeys(self._api.space_readers(space_id)))
        # Besides groups there are classes of access, such as all licensed users, named by id.
        groups = tuple(
            self._group_name(name) if kind == "group" else name
            for kind, name in principals
            if kind != "user"
        )
        if self._rule(ConfluenceReaders(groups, ())) == EVERYONE:
            return EVERYONE
        emails = tuple(self._email_of(name) for kind, name in principals if kind == "user")
        return self._rule(ConfluenceReaders(groups, emails))

    def _rule(self, readers: ConfluenceReaders) -> Audience:
        if self._everyone.intersection(rule_of(readers.groups)):
            return EVERYONE
        groups = (self._renamed.get(name.casefold(), name) for name in readers.groups)
        return (rule_of(filter(None, (*groups, *readers.emails))),)
