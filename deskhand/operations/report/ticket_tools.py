"""The tools that bring a request to people, and so solve nothing themselves."""

FILING_TOOLS = ("create_ticket", "create_incident", "hand_off")
ABOUT_A_TICKET = ("get_ticket", "update_ticket", "escalate_ticket", "cancel_ticket")
PASSING_ON = (*FILING_TOOLS, *ABOUT_A_TICKET, "send_email", "notify_manager")
