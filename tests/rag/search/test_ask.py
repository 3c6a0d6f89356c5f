"""Which part of a message asks."""

import pytest

from deskhand.rag.answer.ask import ask_in


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("Morning! My desk wobbles. Who repairs furniture?", "Who repairs furniture?"),
        ("howdy where is the mail room", "where is the mail room"),
        ("Where is the mail room? I have a parcel.", "Where is the mail room?"),
        ("Is travel insured, for interns?", "Is travel insured, for interns?"),
        ("Got a voucher. Is it taxable income? Ta.", "Got a voucher. Is it taxable income?"),
    ],
)
def test_the_ask_has_only_as_much_of_the_story_as_it_needs(message, asked):
    assert ask_in(message).text == asked


@pytest.mark.parametrize(
    "message", ["", "?", "parking permits", "My desk is broken", "I cycle. What is the allowance?"]
)
def test_a_message_with_no_complete_question_is_taken_whole(message):
    assert ask_in(message).text == message


def test_each_thing_asked_is_a_clause():
    assert ask_in("Hello. When is lunch, and where do I park?").clauses == (
        "When is lunch",
        "where do I park?",
    )
