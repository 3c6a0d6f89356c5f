"""The functions, routes and schedules. The CDK stack and local mode are both built from this."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Function:
    handler: str
    seconds: int
    memory_mb: int

    @property
    def core(self) -> float:
        """The share of one core that Lambda gives for this much memory."""
        return min(1, self.memory_mb / 1769)


FUNCTIONS = {
    "ingress": Function("functions.router.ingress.handler", 28, 1769),
    "turn": Function("functions.router.turn.handler", 50, 1152),
    "web": Function("functions.router.web.handler", 25, 512),
    "console": Function("functions.router.console.handler", 25, 1024),
    "links": Function("functions.approval.page.handler", 25, 512),
    "rag": Function("functions.rag.handler.handler", 30, 1769),
    "sync": Function("functions.rag.sync.handler", 840, 3008),
    "tools": Function("functions.tools.handler.handler", 40, 512),
    "approval": Function("functions.approval.handler.handler", 25, 512),
}
ROUTES = {
    "POST /slack": "ingress",
    "POST /teams": "ingress",
    "POST /tickets": "ingress",
    "ANY /approve/{link}": "links",
    "ANY /console": "console",
    "ANY /console/{page+}": "console",
    "$default": "web",
}
TICKED = ("approval", "tools")  # sent {"tick": true} once a minute, for their timers
KEPT_WARM = ("ingress", "turn", "rag")  # sent the same, so that one of each is always ready
SCHEMA_MINUTES = 360  # between the calls that keep Claude's schema compiled
SYNC_MINUTES = 15
ENDED_STATUSES = ("SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED")  # EventBridge tells approval
VISIBILITY_SECONDS = 6 * FUNCTIONS["turn"].seconds
MAX_RECEIVES = 10  # three to work out a reply, the rest for a channel that is rate-limiting
