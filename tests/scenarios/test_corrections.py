"""People who were told a passage hear, once, that it has changed."""

import pytest

QUESTION = "How much is the home office allowance?"
PAGE = "{front}# Home office allowance\n\nThe home office allowance is {amount} euros a year.\n"


@pytest.fixture
def page(tmp_path):
    page = tmp_path / "allowance.md"
    page.write_text(PAGE.format(front="", amount=300))
    (tmp_path / "parking.md").write_text("# Parking\n\nPark behind the building.\n")
    return page


@pytest.fixture
def desk(open_desk, page):
    desk = open_desk(sources=[{"kind": "folder", "path": str(page.parent)}])
    for name in ("employee", "hr"):
        assert "300 euros" in desk.person(name).says(QUESTION)
    return desk


def review(desk):
    admin = desk.person("admin")
    admin.says("admin sync")
    return admin.presses("Review them")


def test_an_approved_correction_is_sent_once_to_those_told_the_old_text(desk, page):
    page.write_text(PAGE.format(front="", amount=4500))
    assert "300 euros" in review(desk)
    admin = desk.person("admin")
    assert "4500 euros" in admin.last.text
    assert "old text: 2" in admin.last.text
    desk.person("manager").says(QUESTION)
    assert "correction" not in desk.person().heard

    admin.presses("Send the correction")
    admin.presses("Send the correction")
    assert desk.person().heard.count("A correction") == 1
    assert "4500 euros" in desk.person().last.text
    assert "correction" not in desk.person("manager").heard
    assert "No correction" in admin.says("admin corrections")


def test_only_those_who_may_still_read_the_page_are_told(desk, page):
    page.write_text(PAGE.format(front="---\naudience: hr\n---\n", amount=4500))
    assert "4500" not in review(desk)
    desk.person("admin").presses("Send the correction")
    assert "4500 euros" in desk.person("hr").last.text
    assert len(desk.person().seen) == 1


def test_a_removed_passage_is_withdrawn(desk, page):
    page.unlink()
    review(desk)
    desk.person("admin").presses("Send the correction")
    assert "withdrawn" in desk.person().last.text


def test_an_approval_does_not_cover_a_later_change(desk, page):
    page.write_text(PAGE.format(front="", amount=4500))
    review(desk)
    page.write_text(PAGE.format(front="", amount=99999))
    desk.stack.invoke("sync", {})
    assert "changed again" in desk.person("admin").presses("Send the correction")
    assert len(desk.person().seen) == 1


def test_a_change_that_nobody_was_told_about_bothers_nobody(desk, page):
    (page.parent / "parking.md").write_text("# Parking\n\nPark in front of the building.\n")
    desk.person("admin").says("admin sync")
    assert len(desk.person("admin").seen) == 1


def test_a_page_that_is_opened_up_does_not_show_what_it_said_while_closed(open_desk, page):
    page.write_text(PAGE.format(front="---\naudience: hr\n---\n", amount=7777))
    desk = open_desk(sources=[{"kind": "folder", "path": str(page.parent)}])
    assert "7777 euros" in desk.person("hr").says(QUESTION)
    page.write_text(PAGE.format(front="", amount=300))
    shown = review(desk)
    assert "300 euros" in shown
    assert "7777" not in shown
