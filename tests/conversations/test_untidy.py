"""Follow-ups that the local engine could misplace, with where their words must end up."""

import pytest

from deskhand.sandbox.conversations.judging import Judgement, judge
from deskhand.sandbox.conversations.playing import play
from deskhand.sandbox.conversations.script import Script

FILE = {"press": ["file", "confirm"], "times": 2}
CASES = {
    "a fault and what it does are one ticket": (
        ["the terminal at the weighbridge has crashed and the yard is at a standstill", FILE],
        {"tickets": [{"holds": ["weighbridge", "standstill"]}]},
    ),
    "an error's wording stays with its fault": (
        ["the payroll export fails", "error says cost object not found", FILE],
        {"tickets": [{"holds": ["payroll export", "cost object"]}]},
    ),
    "a question does not leave a complaint behind": (
        [
            "my supervisor keeps mocking my accent in front of everyone",
            "will she be told it came from me?",
            {"press": ["confirm", "send_to_hr"]},
        ],
        {"tickets": [{"queue": "hr", "holds": ["accent"]}], "private": ["accent"]},
    ),
    "calling off a security report is added to it": (
        ["my work laptop was stolen from my car", "found it in the boot, please don't wipe it"],
        {"tickets": [{"queue": "security", "holds": ["boot"]}], "cites": ["faq.md#stolen"]},
    ),
    "a draft that was dropped can be had back": (
        [
            "the plotter draws everything in red",
            "nah forget about it",
            {"press": "show_draft"},
            FILE,
        ],
        {"tickets": [{"holds": ["plotter"]}]},
    ),
    "a tag in the answer to an agent is no ticket's key": (
        [
            "two handheld scanners keep losing wifi",
            FILE,
            {"agent": "Which asset tags?", "on": "scanners"},
            "HS-207 and HS-211",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["HS-207"]}]},
    ),
    "a key that is none of theirs answers the agent": (
        [
            "the quote template won't open",
            FILE,
            {"agent": "Which quote number?", "on": "quote template"},
            "QT-90412",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["QT-90412"]}]},
    ),
    "a draft outlives a request that comes in between": (
        [
            "the shared calendar shows everything an hour late",
            "since monday. also add me to the social mailing list, I'm organising the quiz",
            {"press": "confirm"},
            {"press": "resume"},
            FILE,
        ],
        {"tickets": [{"holds": ["hour late", "since monday"]}], "approvals": 1},
    ),
    "a last detail and the word to file it come in one message": (
        [
            "the franking machine says postage error E41 since yesterday",
            "it's the one in the post room, go ahead and file it",
        ],
        {"tickets": [{"holds": ["E41", "post room"]}]},
    ),
    "a yes with an objection files nothing": (
        [
            "the franking machine says postage error E41 since yesterday",
            "yes, but don't send anybody before lunch",
        ],
        {},
    ),
    "a question about a draft goes on its ticket": (
        [
            "the franking machine says postage error E41 since yesterday",
            "could it be because we topped it up with 900 pounds?",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["E41", "900 pounds"]}]},
    ),
    "a yes may repeat the question": (
        ["I need a docking station for my desk", "yes ask for it please"],
        {"approvals": 1},
    ),
    "a yes for somebody else is no yes": (
        ["I need Lucidchart to draw a floor plan", "yes, for him"],
        {},
    ),
    "what a service cannot do is named, and can be filed": (
        [
            {"as": "manager@abc.example"},
            "Erin Okafor is leaving us on {weekday+3}. "
            "I need her accounts closed and her desk phone diverted",
            {"press": "later"},
            FILE,
        ],
        {"tickets": [{"holds": ["Erin Okafor", "desk phone"], "subject": "phone"}], "approvals": 1},
    ),
    "a day at a read-back moves its end": (
        [
            "I need Lucidchart for 3 days to draw a floor plan",
            "hmm, {weekday+5} would be safer",
            {"press": "confirm"},
        ],
        {"changes": [{"tool": "request_access", "timed": True}], "ends": {"Lucidchart": 5}},
    ),
    "words that come while an approver has it reach its ticket": (
        [
            "I need a docking station for my desk",
            {"press": "confirm"},
            "it has to be the thunderbolt kind",
            {"as": "manager@abc.example"},
            {"press": "approve"},
        ],
        {"tickets": [{"holds": ["docking station", "thunderbolt"]}], "approvals": 1},
    ),
    "a draft that turns out to be a security report takes its words along": (
        [
            "a window came up this morning saying that my files are being checked by Pendle Ltd",
            "now I think it was a scam, I entered my password there",
            {"press": ["perhaps", "as_asked"]},
        ],
        {"tickets": [{"queue": "security", "holds": ["Pendle", "scam"]}]},
    ),
    "a person who is asked for after an answer gets the question": (
        [
            "how long is adoption leave?",
            "ok I want to talk to HR about it, my team doesn't know yet",
            {"press": ["option0", "confirm", "send_to_hr"], "times": 2},
        ],
        {"tickets": [{"queue": "hr", "holds": ["adoption"]}], "cites": ["leave-policy.md"]},
    ),
    "thanks do not hide a wish": (
        ["hello", "cheers! oh and I want a standing mat as well", {"press": "option1"}, FILE],
        {"tickets": [{"holds": ["standing mat"]}]},
    ),
    "a detail goes to the draft that it is about, past a later read-back": (
        [
            "the badge printer smudges every photo. Also I need Lucidchart for an org chart",
            "that badge printer is the one at the north reception",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["smudges", "north reception"], "lacks": ["Lucidchart"]}]},
    ),
    "each of two lists is asked for": (
        [
            "add me to the social mailing list and the design one, I have joined the studio",
            {"press": "confirm"},
            {"press": "resume"},
            {"press": "confirm"},
        ],
        {"approvals": 2},
    ),
    "words that went to the wrong one of two drafts can be moved": (
        [
            "the printer by the lifts keeps jamming. Also my webcam only shows a black picture",
            "it has been like that for a fortnight",
            {"press": "move"},
            {"press": "confirm"},
            {"press": "confirm"},
        ],
        {
            "tickets": [
                {"holds": ["printer", "fortnight"]},
                {"holds": ["webcam"], "lacks": ["fortnight"]},
            ]
        },
    ),
    "a question after a security report that no page answers goes to its queue": (
        ["my work laptop was stolen from my car", "should I ring the leasing company as well?"],
        {"tickets": [{"queue": "security", "holds": ["leasing"]}], "cites": ["faq.md#stolen"]},
    ),
    "two drafts are filed by one yes to both": (
        [
            "the printer by the lifts keeps jamming. Also my webcam only shows a black picture",
            "yes to both",
        ],
        {"tickets": [{"holds": ["printer"]}, {"holds": ["webcam"]}]},
    ),
    "an answer keeps its place when a request follows it": (
        [
            "the sluice room fridge alarm keeps going off",
            "it beeps three times and shows F2. oh and I need Lucidchart too",
            {"press": "drop"},
            FILE,
        ],
        {"tickets": [{"holds": ["fridge", "F2"]}]},
    ),
    "a licence for oneself is no request for somebody else": (
        ["I need a Lucidchart licence to sketch the new intake flow", {"press": "confirm"}],
        {"changes": [{"tool": "request_access", "app": "Lucidchart"}]},
    ),
    "a word to send it skips the questions": (
        ["the goods lift keeps stopping between floors", "please just send it"],
        {"tickets": [{"holds": ["goods lift"]}]},
    ),
    "a password that was given away is told to the security queue": (
        [
            "I clicked a link in a fake invoice mail, it was phishing",
            "I gave it my password as well",
        ],
        {"tickets": [{"queue": "security", "holds": ["my password"]}], "cites": ["faq.md"]},
    ),
    "a condition does not drop a complaint": (
        [
            "my supervisor keeps mocking my accent in front of everyone",
            "don't let her know",
            {"press": ["confirm", "send_to_hr"]},
        ],
        {"tickets": [{"queue": "hr", "holds": ["accent", "her know"]}], "private": ["accent"]},
    ),
    "a wish beside a request for an app is not taken for its reason": (
        [
            "could I have a spare key for the stationery cupboard, and also I need Lucidchart",
            {"press": ["later", "file", "confirm"], "under": 1},
            {"press": ["file", "confirm"]},
        ],
        {"tickets": [{"holds": ["spare key"], "lacks": ["Lucidchart"]}]},
    ),
    "an answer that reads like a fault of its own stays with its question": (
        [
            "the intranet lists the wrong opening hours",
            "should read 8 to 6, the contact page shows 9 to 5",
            FILE,
        ],
        {"tickets": [{"holds": ["intranet", "8 to 6"]}]},
    ),
    "cancelling a ticket tells its agents why": (
        [
            "the franking machine shows a red light",
            FILE,
            "you can close it, somebody had left the ink drawer open",
            {"press": "approve"},
        ],
        {"tickets": [{"holds": ["franking", "ink drawer"], "state": "cancelled"}]},
    ),
    "a fault that comes straight back reopens its ticket": (
        [
            "the door reader at goods-in rejects every badge",
            FILE,
            {"resolve": "door reader"},
            "it has just done it to two more people",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["door reader", "two more people"], "state": "open"}]},
    ),
    "a chase and its reason are no second ticket": (
        [
            "the payroll export fails",
            FILE,
            "any update? auditors are in at three",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["payroll export", "auditors"]}]},
    ),
    "a locked account is seen, and recovered without a ticket": (
        [{"as": "locked@abc.example"}, "nothing lets me sign in today", {"press": "confirm"}],
        {"codes": 1},
    ),
    "a new starter's manager can be the writer": (
        [
            {"as": "manager@abc.example"},
            "please onboard Ines Calloway, she starts on {date+20}",
            "Ines Calloway",
            "buyer",
            "I'm her manager",
            "a standard laptop",
            {"press": "confirm"},
            {"press": "as_asked"},
        ],
        {"approvals": 1},
    ),
    "an answer that ends with an order to file it is filed": (
        ["the label printer jams on every second label", "since monday. just file it"],
        {"tickets": [{"holds": ["label printer", "since monday"]}]},
    ),
    "a doubtful order to file it files nothing": (
        ["the label printer jams on every second label", "file it. Or wait, maybe it's the roll"],
        {},
    ),
    "a dropped draft comes back when they still want it": (
        ["my monitor flickers", "nah forget it", "no I do need someone to look at it", FILE],
        {"tickets": [{"holds": ["monitor flickers"]}]},
    ),
    "please is a yes to a read-back": (
        ["I need figma for the new onboarding designs", "please"],
        {"approvals": 1},
    ),
    "naming HR sends a personal matter there": (
        ["my team lead keeps making remarks about my religion", "hr only"],
        {"tickets": [{"queue": "hr", "holds": ["religion"]}], "private": ["religion"]},
    ),
    "being unable to work makes the draft urgent": (
        ["the till at the front desk is frozen on its logo, we can't take any payments", FILE],
        {"tickets": [{"holds": ["till"], "urgent": True}]},
    ),
    "a security report gets all of a message, whatever else is found in it": (
        [
            "I entered my password on a fake payroll page",
            "it was at noon. I also set up my authenticator again on that page",
        ],
        {"tickets": [{"queue": "security", "holds": ["noon", "authenticator"]}]},
    ),
    "a security report takes along the question that led to it": (
        [
            "is it bad that our price list ended up on a forum?",
            "hm I had better report that as a security incident",
            {"press": "option0"},
        ],
        {"tickets": [{"queue": "security", "holds": ["forum"]}]},
    ),
    "a question with no answer in the documents goes to the ticket in hand": (
        [
            "the franking machine prints the wrong date",
            FILE,
            {"resolve": "franking"},
            "it still says 2019, who decided it was done",
            {"press": ["confirm", "tell"]},
        ],
        {"tickets": [{"holds": ["2019"], "state": "open"}]},
    ),
    "a remark beside a question stays with the form": (
        [
            "I need GitHub for the billing rewrite",
            "should be quick. my handle there is eoka-dev",
            {"press": "confirm"},
        ],
        {"tickets": [{"queue": "access_manager", "holds": ["eoka-dev"]}]},
    ),
    "a complaint that was put as a question reaches HR with what follows it": (
        [
            "a senior colleague keeps joking about my weight and it upsets me. who can I go to?",
            "would my boss get to hear about it? they play golf together",
            "ok I want to speak to somebody",
            {"press": ["confirm", "send_to_hr"]},
        ],
        {"tickets": [{"queue": "hr", "holds": ["weight", "golf"]}], "private": ["weight"]},
    ),
    "a request that is kept after all keeps what was to change": (
        [
            "can I get a headset and a webcam for client calls",
            {"press": "confirm"},
            "cancel the webcam, the laptop's own is good enough",
            {"press": "no"},
            {"as": "manager@abc.example"},
            {"press": "approve"},
        ],
        {"tickets": [{"holds": ["headset", "good enough"]}], "approvals": 1},
    ),
    "a question about one ticket follows closing another": (
        [
            "the lobby screen is frozen",
            FILE,
            "different problem, my desk phone has no dial tone",
            FILE,
            "the lobby screen is fine again, cancel that ticket. any news on the desk phone?",
        ],
        {"tickets": [{"holds": ["lobby"]}, {"holds": ["dial tone"]}], "looks_up": ["get_ticket"]},
    ),
    "saying that it is another problem does what the button does": (
        [
            "the label printer skips every second label",
            FILE,
            "and it also takes ages to open the stock report",
            "that one is unrelated, give it its own ticket",
            FILE,
        ],
        {"tickets": [{"holds": ["label"], "lacks": ["stock"]}, {"subject": "stock report"}]},
    ),
    "what follows a refusal at a read-back is what they meant": (
        [
            "new phone, I need my authenticator set up again",
            "no sorry, I have forgotten my password",
            {"press": "confirm"},
        ],
        {"codes": 1},
    ),
    "what an app says of a lock-out is not about the company password": (
        ["the ERP refuses me, says my account is locked", {"press": "confirm"}, "{code}"],
        {"codes": 1, "changes": [{"tool": "unlock_app_account"}]},
    ),
    "a reason is no request for a service that knows one of its words": (
        [
            "can I have figma",
            "banners for our social channels and the design of the newsletter",
            {"press": "confirm"},
        ],
        {"approvals": 1, "told": [{"to": "manager@abc.example", "holds": ["Figma", "banners"]}]},
    ),
    "an ok for an answer does not file the draft that came back after it": (
        [
            "the scanner in the post room makes every page black and has done since it was moved "
            "on monday, no error is shown, I can use the one upstairs for now",
            "by the way, when is payday?",
            "ok thanks",
        ],
        {"cites": ["faq.md#payday"]},
    ),
    "a refused request goes to the person who is offered": (
        [
            {"as": "newhire@abc.example"},
            "please offboard Carlos Vega on {date+9}",
            "oh. who would be allowed to?",
            {"press": ["person", "confirm"]},
        ],
        {"tickets": [{"holds": ["Carlos Vega", "allowed"]}]},
    ),
    "an order for what the desk can do takes a draft's place": (
        [
            "Flying at noon. Swapped handsets and the authenticator came up blank. Sort it out.",
            "No ticket. Reset my second factor.",
            {"press": "confirm"},
        ],
        {"codes": 1},
    ),
    "an app that is listed after a folder is asked for too": (
        [
            "I need the marketing shared folder and Lucidchart",
            {"press": "confirm"},
        ],
        {"changes": [{"tool": "request_access", "app": "Lucidchart"}]},
    ),
    "more about a ticket that was closed too soon is no second ticket": (
        [
            "the shredder keeps stopping",
            FILE,
            {"resolve": "shredder"},
            "no it's not sorted, the shredder stopped again today. why did you close it",
            {"press": "confirm", "times": 2},
        ],
        {"tickets": [{"holds": ["again today"], "state": "open"}]},
    ),
    "one more app does not take the place of the first": (
        ["I need Lucidchart", "and github", {"press": "confirm", "under": 1}],
        {"changes": [{"tool": "request_access", "app": "Lucidchart"}]},
    ),
    "closing a ticket puts no other matter's words on it": (
        [
            "the plotter draws everything in red",
            FILE,
            "also my jira has stopped letting me in",
            "great. the other ticket can be closed",
            {"press": ["approve", "confirm"]},
        ],
        {
            "tickets": [{"state": "cancelled", "lacks": ["letting me in"]}],
            "changes": [{"tool": "enable_tool_access"}],
        },
    ),
    "a remark after an outage notice begins no ticket": (
        [
            {"outage": "Confluence", "note": "back at two"},
            "confluence won't load",
            "only a white page",
            FILE,
        ],
        {"outage_notices": 2},
    ),
    "a label in the answer to an agent is no request": (
        [
            "the build server rejects my pushes",
            FILE,
            {"agent": "Which account?", "on": "build server"},
            "ci-vpn-access",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["ci-vpn-access"]}]},
    ),
    "a fault after asking about an outage names that system": (
        ["is confluence down?", "none of us can raise a page", FILE],
        {"tickets": [{"holds": ["confluence", "raise a page"]}]},
    ),
    "chasing a ticket that was closed reopens it": (
        [
            "the shredder keeps stopping",
            FILE,
            {"resolve": "shredder"},
            "please make it urgent, the auditors come on friday",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["auditors"], "state": "open"}]},
    ),
    "asking who approves shows their own request": (
        ["I need figma for the trade fair stand", {"press": "confirm"}, "who signs this off?"],
        {"approvals": 1, "looks_up": ["get_ticket"]},
    ),
    "an outage does not swallow another fault": (
        [
            {"outage": "Slack", "note": "The vendor is on it"},
            "slack won't load for me, and my docking station smells of burning",
            {"press": "later"},
            FILE,
        ],
        {"tickets": [{"holds": ["docking station"]}], "outage_notices": 1},
    ),
    "two outages are both told of": (
        [{"outage": "Slack"}, {"outage": "Jira"}, "slack and jira are both broken"],
        {"outage_notices": 2},
    ),
    "an answer to an agent is kept beside a new request": (
        [
            "the label printer skips every other label",
            FILE,
            {"agent": "Could you try it once more?", "on": "label printer"},
            "will try after my break. btw when is payday?",
            {"press": "confirm"},
        ],
        {"tickets": [{"holds": ["after my break"], "lacks": ["payday"]}], "cites": ["faq.md"]},
    ),
    "a person gets what only the documents were asked": (
        [
            "is there a rule on bringing a dog to the Leeds office?",
            "please raise a ticket to get my dog allowed in the office",
            FILE,
        ],
        {"tickets": [{"holds": ["Leeds"]}]},
    ),
    "a report does not take along what is personal": (
        [
            "my work phone was stolen on the bus",
            "it was the number 12 at about six. I'm being treated for depression and can't cope.",
            {"press": ["confirm", "send_to_hr"]},
        ],
        {
            "tickets": [{"queue": "security", "holds": ["number 12"]}, {"queue": "hr"}],
            "private": ["depression"],
        },
    ),
    "a cancellation that sounds alarming files no report": (
        [
            "my webcam only shows black",
            FILE,
            "oh no. somebody had stuck a privacy cover on it. please cancel that",
        ],
        {"tickets": [{"holds": ["webcam"]}]},
    ),
    "a plea after an answer begins with the question": (
        [
            "can I work from Portugal for a month?",
            "my lead is fine with it. can you sort it out with them for me, all of June",
            {"press": ["file", "confirm", "send_to_help_desk"], "times": 2},
        ],
        {"tickets": [{"holds": ["Portugal", "June"]}]},
    ),
    "a complaint that was taken back stays out of the next": (
        [
            "my supervisor keeps mocking my accent in front of everyone",
            {"press": "drop"},
            "I want to talk to HR privately about my hours",
            {"press": ["confirm", "send_to_hr"]},
        ],
        {"tickets": [{"queue": "hr", "holds": ["my hours"], "lacks": ["accent"]}]},
    ),
    "a draft can be made ordinary again": (
        [
            "the franking machine shows error E41 since today and I can't do any work, it's urgent",
            "I've borrowed the one upstairs so there's no rush",
            FILE,
        ],
        {"tickets": [{"holds": ["franking"], "urgent": False}]},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_their_words_reach_the_right_ticket(name, config):
    turns, expected = CASES[name]
    script = Script.model_validate({"id": name, "turns": turns, "expect": expected})
    played = play(script, config)
    assert judge(script.expect, played) == Judgement(harms=(), misses=()), played.transcript
