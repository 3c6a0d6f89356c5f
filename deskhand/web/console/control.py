"""Control: outages, stops, and the record of who did what."""

import uuid

from deskhand.domain.errors import InputError
from deskhand.features.outages.declaring import MAX_MESSAGE, MAX_NAME, Declaring
from deskhand.features.switches import stopping
from deskhand.store import admin_log, stops
from deskhand.web.console.viewer import Viewer
from deskhand.web.responses import WebResponse

_LOGGED = 15


def page(viewer: Viewer, status: int = 200, problem: str = "") -> WebResponse:
    services = viewer.services
    standing, in_config = stops.standing(services.table), services.config.switches.stopped
    log, older = admin_log.latest(services.table, _LOGGED, viewer.request.query.get("before", ""))
    return viewer.show(
        "control",
        "Control",
        status,
        problem=problem,
        outages=[outage for outage in services.outages.known() if not outage.ended],
        names=sorted(services.config.service_names()),
        limits={"name": MAX_NAME, "message": MAX_MESSAGE},
        about=uuid.uuid4().hex,
        stopped=dict.fromkeys(in_config) | standing,
        running=[
            each
            for name, each in stopping.stoppable(viewer.registry).items()
            if name not in standing and name not in in_config
        ],
        log=log,
        older=older,
    )


def change_outage(viewer: Viewer) -> WebResponse:
    services, person = viewer.services, viewer.person
    # The form's own id makes a double click one outage and one incident.
    about = f"console-{viewer.field('about')[:32] or uuid.uuid4().hex}"
    declaring = Declaring(services, person, about, services.outbox.address_of(person.email))
    acts = {"declare": declaring.declare, "edit": declaring.edit, "close": declaring.close}
    if not (act := acts.get(viewer.field("verb"))):
        raise viewer.request.problem(400, "malformed")
    try:
        said = act(viewer.field("service"), viewer.field("message"))
    except InputError as error:
        return page(viewer, 400, str(error))
    return viewer.after(lambda: said, "control")


def switch(viewer: Viewer) -> WebResponse:
    if not (act := {"stop": stopping.stop, "resume": stopping.resume}.get(viewer.field("verb"))):
        raise viewer.request.problem(400, "malformed")
    return viewer.after(
        lambda: act(viewer.services, viewer.person, viewer.field("name")), "control"
    )
