from deskhand.features.tickets import following_up, tools
from deskhand.operations.report.ticket_tools import ABOUT_A_TICKET, FILING_TOOLS
from deskhand.tools.tool import Tool


def tools_in(module):
    return {each.name for each in vars(module).values() if isinstance(each, Tool)}


def test_the_report_knows_every_tool_that_files_or_follows_a_ticket():
    """One that it missed would count as a fix, or as a problem that came back."""
    assert tools_in(tools) == set(FILING_TOOLS)
    assert tools_in(following_up) == set(ABOUT_A_TICKET)
