"""What every ticket system promises."""

from datetime import timedelta

import pytest

from deskhand.domain.errors import RefusedError
from deskhand.testing.cast import ERIN, OMAR, draft, keys, now

queues = pytest.mark.parametrize("queue", ["general", "access_automatic"])


class TicketsSuite:
    """`system` is a service desk that knows ERIN and OMAR, and its connector.

    The desk acts as the agent Avery, with `reply(key, text)`, `note(key, text)`, `approve(key)`,
    `decline(key)`, `resolve(key)` and `withdraw(key)`. The connector maps the queues `general`,
    `access_automatic` and `access_manager`.
    """

    @pytest.fixture
    def desk(self, system):
        return system[0]

    @pytest.fixture
    def tickets(self, system):
        return system[1]

    def test_an_internal_note_is_never_shown(self, desk, tickets):
        key = tickets.create(draft()).key
        desk.note(key, "This one is being let go on Friday")
        desk.reply(key, "We are on it.")
        assert [comment.text for comment in tickets.comments(key)] == ["We are on it."]
        assert "Friday" not in tickets.get(key).model_dump_json()

    @queues
    def test_a_new_ticket_reads_the_same_every_way(self, tickets, queue):
        tickets.create(draft("Another", requester=OMAR))
        ticket = tickets.create(draft("Zoë's *VPN* 100% 日本語", queue=queue, reference="Ref1"))
        assert (ticket.summary, ticket.queue) == ("Zoë's *VPN* 100% 日本語", queue)
        assert (ticket.requester_email, ticket.reference, ticket.state) == (
            ERIN.email,
            "Ref1",
            "open",
        )
        assert ticket.on_behalf
        assert not ticket.details_missing
        assert abs(ticket.created - now()) < timedelta(hours=1)
        assert tickets.recognises(ticket.key)
        assert (
            [ticket]
            == [tickets.get(ticket.key)]
            == [tickets.find("Ref1")]
            == tickets.owned_by(ERIN)
        )

    def test_what_is_not_there_is_none(self, tickets):
        key = tickets.create(draft()).key
        assert tickets.get(key + "9") is None
        assert tickets.find("unknown1") is None
        assert tickets.owned_by(OMAR) == []
        for text in ("hello", f"{key}/../x", f"{key}\n"):
            assert not tickets.recognises(text)
            assert tickets.get(text) is None

    def test_a_write_to_a_missing_ticket_is_refused(self, tickets):
        key = tickets.create(draft()).key + "9"
        for act in (
            lambda: tickets.comment(key, ERIN, "hello"),
            lambda: tickets.attach(key, "a.txt", b"a"),
            lambda: tickets.cancel(key),
            lambda: tickets.make_urgent(key),
            lambda: tickets.reopen(key),
            lambda: tickets.comments(key),
        ):
            with pytest.raises(RefusedError):
                act()

    def test_lists_are_whole_and_newest_first(self, tickets):
        made = [tickets.create(draft()).key for _ in range(5)][::-1]
        hour = timedelta(hours=1)
        assert keys(tickets.owned_by(ERIN)) == made
        assert keys(tickets.created_between(now() - hour, now() + hour)) == made
        assert tickets.created_between(now() - 2 * hour, now() - hour) == []

    def test_comments_say_whose_they_are(self, desk, tickets):
        key = tickets.create(draft()).key
        desk.reply(key, "Which laptop?")
        tickets.comment(key, ERIN, "The grey one.\n\nIt is new.")
        desk.reply(key, "Thanks.")
        asked, answered, thanked = tickets.comments(key)
        assert (asked.author, asked.text, asked.ours) == ("Avery", "Which laptop?", False)
        assert answered.ours
        assert answered.text.endswith("The grey one.\n\nIt is new.")
        assert ERIN.name in answered.author + answered.text
        assert len({asked.id, answered.id, thanked.id}) == 3

    def test_outcomes_are_told_apart(self, desk, tickets):
        def after(*steps):
            key = tickets.create(draft(queue="access_manager")).key
            for step in steps:
                step(key)
            ticket = tickets.get(key)
            assert ticket in tickets.owned_by(ERIN)
            return ticket.state, ticket.approval

        assert after(desk.approve, desk.resolve) in [("done", "approved"), ("done", "none")]
        assert after(desk.decline) == ("done", "declined")
        assert after(desk.withdraw)[0] == "cancelled"
        assert after(tickets.cancel, tickets.cancel)[0] == "cancelled"

    @queues
    def test_a_ticket_is_urgent_from_the_start_or_once_it_is_raised(self, tickets, queue):
        urgent, plain = (tickets.create(draft(urgent=each, queue=queue)) for each in (True, False))
        assert (urgent.urgent, plain.urgent) == (True, False)
        tickets.make_urgent(plain.key)
        tickets.make_urgent(plain.key)
        assert tickets.get(plain.key).urgent
        assert [ticket.urgent for ticket in tickets.owned_by(ERIN)] == [True, True]

    def test_a_resolved_ticket_is_reopened_once(self, desk, tickets):
        key = tickets.create(draft()).key
        desk.resolve(key)
        tickets.reopen(key)
        reopened = tickets.get(key)
        assert reopened.state in ("open", "in_progress")
        tickets.reopen(key)
        assert tickets.get(key) == reopened

    def test_a_resolved_ticket_cannot_be_cancelled(self, desk, tickets):
        key = tickets.create(draft()).key
        desk.resolve(key)
        with pytest.raises(RefusedError):
            tickets.cancel(key)
        assert tickets.get(key).state == "done"

    @pytest.mark.parametrize("ending", ["withdraw", "decline"])
    def test_reopening_overturns_no_decision(self, desk, tickets, ending):
        key = tickets.create(draft(queue="access_manager")).key
        getattr(desk, ending)(key)
        with pytest.raises(RefusedError, match="closed for good"):
            tickets.reopen(key)
        assert tickets.get(key).state in ("done", "cancelled")
