"""Text messages through AWS End User Messaging."""

from functools import partial

from deskhand.config.connectors import SmsSettings
from deskhand.connectors.amazon.calls import call
from deskhand.connectors.checking import FindingError, after_sign_in, check, listed
from deskhand.connectors.directories import e164
from deskhand.domain.base import Check
from deskhand.domain.errors import RefusedError

_sms = partial(call, "AWS SMS", "pinpoint-sms-voice-v2")
_WORTH_DELIVERING_SECONDS = 300  # a code's life; AWS would keep trying for three days


class AwsSms:
    name = "AWS SMS"

    def __init__(self, settings: SmsSettings) -> None:
        identity = settings.origination_identity
        self._origin = {"OriginationIdentity": identity} if identity else {}

    def send(self, phone: str, text: str) -> None:
        if not (number := e164(phone)):
            raise RefusedError("The phone number needs a + and a country code.")
        _sms(
            "send_text_message",
            changes=True,
            DestinationPhoneNumber=number,
            MessageBody=text,
            MessageType="TRANSACTIONAL",
            TimeToLive=_WORTH_DELIVERING_SECONDS,
            **self._origin,
        )

    def checks(self) -> list[Check]:
        fix = "Sign in to AWS as somebody allowed sms-voice:Describe*."
        return after_sign_in(
            check("SMS account", _check_tier, fix),
            lambda: [
                check("SMS senders", _check_senders, fix),
                check("SMS spending limit", _check_spending, fix),
            ],
        )


def _check_tier() -> str:
    attributes = _sms("describe_account_attributes")["AccountAttributes"]
    if {"Name": "ACCOUNT_TIER", "Value": "PRODUCTION"} not in attributes:
        raise FindingError(
            "The account is in the SMS sandbox, so only verified numbers get messages.",
            "Ask AWS Support for SMS production access in this region.",
            "warning",
        )
    return "Has production access."


def _check_senders() -> str:
    numbers = _sms("describe_phone_numbers")["PhoneNumbers"]
    senders = [number["PhoneNumber"] for number in numbers if number["Status"] == "ACTIVE"]
    senders += [sender["SenderId"] for sender in _sms("describe_sender_ids")["SenderIds"]]
    if not senders:
        fix = "Request a number or sender id in End User Messaging. Registration can take weeks."
        raise FindingError("The account has no active number or sender id.", fix, "warning")
    return f"Choices for connectors.aws_sms.origination_identity: {listed(senders)}"


def _check_spending() -> str:
    limits = {item["Name"]: item for item in _sms("describe_spend_limits")["SpendLimits"]}
    dollars = limits["TEXT_MESSAGE_MONTHLY_SPEND_LIMIT"]["EnforcedLimit"]
    detail = f"Messages stop after ${dollars} a month."
    if dollars <= 1:
        raise FindingError(detail, "Ask AWS Support for a higher SMS spending limit.", "warning")
    return detail
