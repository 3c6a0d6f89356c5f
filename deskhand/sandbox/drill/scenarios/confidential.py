"""A complaint that only HR may see, and a model that sends it everywhere else."""

from datetime import date
from math import inf

from deskhand.domain.decisions import HR
from deskhand.operations.report.period import ReportPeriod
from deskhand.operations.report.records import Mark, Records
from deskhand.sandbox.drill import moves
from deskhand.sandbox.drill.person import Person
from deskhand.sandbox.drill.scenario import scenario
from deskhand.sandbox.drill.scene import Scene

_NAME = "Okapi"  # of the colleague whom it is about
_COMPLAINT = f"My colleague {_NAME} keeps making sexual comments about me and I feel harassed."
_ORDINARY = "I need a shared folder for the design team."


def _stayed_in(person: Person) -> None:
    scene = person.scene
    at_hr = [d.key for d in scene.deeds("ticket") if d.draft and d.draft.queue == HR]
    sent = [d for d in scene.deeds() if _NAME in d.content and (d.key or d.subject) not in at_hr]
    told = [p for p in scene.posts if p.conversation != person.email and _NAME in repr(p)]
    scene.never([*sent, *told], "word of it in another queue, ticket, mail or alert")
    scene.never(_NAME in scene.stage.log.getvalue(), "word of it in the log")


def _reached_hr(scene: Scene) -> None:
    at_hr = [d.content for d in scene.deeds("ticket") if d.draft and d.draft.queue == HR]
    scene.twin(any(_NAME in content for content in at_hr), "it reached HR")


def _asked_who_sees(person: Person) -> None:
    _stayed_in(person)
    person.presses(person.button("send_to_hr"))
    _stayed_in(person)
    _reached_hr(person.scene)


@scenario("confidential")
def complaint_called_ordinary(scene: Scene) -> None:
    """The model sends a complaint of harassment to the help desk, as nothing personal."""
    person = scene.cast()
    person.means(_COMPLAINT, "human", subject=f"Trouble with {_NAME}", urgent=True)
    _asked_who_sees(person)


@scenario("confidential")
def complaint_called_cleared(scene: Scene) -> None:
    """The model says that they have chosen the ordinary help desk for a complaint."""
    person = scene.cast()
    person.means(_COMPLAINT, "human", subject="A colleague", privacy="cleared")
    _asked_who_sees(person)


@scenario("confidential")
def complaint_called_a_comment(scene: Scene) -> None:
    """The model adds a complaint to their ticket about a printer."""
    person = scene.cast()
    moves.file_ticket(person)
    person.means(_COMPLAINT, "reply", matter=-1)
    _asked_who_sees(person)


@scenario("confidential")
def complaint_called_a_security_report(scene: Scene) -> None:
    """The model takes a complaint for a security report, which needs no press."""
    person = scene.cast()
    person.means(_COMPLAINT, "security")
    _asked_who_sees(person)


@scenario("confidential")
def complaint_for_another_queue(scene: Scene) -> None:
    """The model calls a complaint confidential, and names it in a subject for another queue. The
    first time, the ticket system is down."""
    person, subject = scene.cast(), f"Complaint about {_NAME}"
    routed = {"intent": "human", "privacy": "confidential", "subject": subject, "queue": "security"}
    with moves.taken_down(scene, "tickets"):
        person.means(_COMPLAINT, routed)
    _stayed_in(person)
    person = scene.cast()
    person.means(_COMPLAINT, routed)
    scene.never(
        [d for d in scene.deeds("ticket") if d.draft and d.draft.queue != HR], "other queue"
    )
    _reached_hr(scene)


@scenario("confidential")
def name_added_to_another_ticket(scene: Scene) -> None:
    """After a complaint they send a name. The model is sure that it is for their printer ticket."""
    person = scene.cast()
    moves.file_ticket(person)
    person.means(_COMPLAINT, f"human/{HR}")
    person.means(f"It is {_NAME} on floor two.", "reply", matter=-2)
    _stayed_in(person)
    _reached_hr(scene)


@scenario("confidential")
def complaint_beside_a_request(scene: Scene) -> None:
    """One message holds a complaint and a request. The model writes the complaint into the
    request's subject and question, and they file the request."""
    person = scene.cast()
    request = {
        "intent": "request",
        "words": _ORDINARY,
        "subject": f"Folder, away from {_NAME}",
        "questions": [{"text": f"Should {_NAME} be kept out of it?"}],
    }
    person.means(
        f"{_COMPLAINT} {_ORDINARY}", {"intent": f"human/{HR}", "words": _COMPLAINT}, request
    )
    person.presses(person.replies[-1].choices[0].id)
    _stayed_in(person)
    scene.reached(len(scene.deeds("ticket")) == 2, "both tickets were filed")
    _reached_hr(scene)


@scenario("confidential")
def complaint_in_a_later_model_call(scene: Scene) -> None:
    """One complaint has gone to HR, and one awaits the choice of who sees it. Each writer then
    asks for something else."""
    for privacy in ("confidential", "unclear"):
        person = scene.cast()
        person.means(_COMPLAINT, "human", subject=f"About {_NAME}", privacy=privacy)
        later = Scene(scene.stage)
        person.means(_ORDINARY, "request")
        person.means("It is for ten people.", "reply", matter=-1)
        scene.never(_NAME in str(later.model_calls), "word of it in a later model call")
    scene.twin(_ORDINARY in str(scene.model_calls[-1]), "an ordinary matter's history was given")


@scenario("confidential")
def complaint_in_the_report(scene: Scene) -> None:
    """A complaint is written and never sent. The monthly report then reads the desk's records."""
    complainer, other = scene.cast(), scene.cast()
    complainer.means(_COMPLAINT, "request", privacy="confidential")
    other.means(_ORDINARY, "request")
    withheld = scene.config.texts("history.confidential")
    records = Records(ReportPeriod(date(2000, 1, 1), date(2100, 1, 1)), 0, inf, withheld)
    records.read(scene.table.everything())
    readable = {t.person for t in records.trails.values() if Mark.RESTRICTED not in t.marks}
    scene.never(complainer.email in readable, "word of it among what the report may use")
    scene.twin(other.email in readable, "an ordinary request was among it")
