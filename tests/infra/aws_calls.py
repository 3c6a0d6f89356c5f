"""Records what each function asks of AWS, and holds it against the function's role."""

import re
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

import pytest
from botocore.client import BaseClient

from deskhand.runtime import secrets
from deskhand.sandbox.lambdas import running_function
from tests.infra.template import ACCOUNT, REGION, template_of

_HERE = f"{REGION}:{ACCOUNT}"
_ACTIONS = {"s3:ListObjectsV2": "s3:ListBucket", "lambda:Invoke": "lambda:InvokeFunction"}
_ACTIONS |= {"s3:HeadObject": "s3:GetObject", "s3:ListObjectVersions": "s3:ListBucketVersions"}
_ACTIONS |= {"sqs:SendMessageBatch": "sqs:SendMessage"}


class Call(NamedTuple):
    function: str
    action: str
    resource: str
    context: tuple = ()


@contextmanager
def recording():
    calls, make_call, variable_of = set(), BaseClient._make_api_call, secrets.variable_of

    def on_call(client, operation, params):
        # Local mode creates a state machine on first use, inside its starter's call.
        if (function := running_function.get()) and operation != "CreateStateMachine":
            for name, asked in _parts(operation, params):
                action = f"{client.meta.service_model.signing_name}:{name}"
                calls.add(Call(function, _ACTIONS.get(action, action), *_target(asked)))
        return make_call(client, operation, params)

    def on_reveal(reference):
        """Tests give secrets as variables, and all functions share one cache of them."""
        if function := running_function.get():
            asked = {"SecretId": f"deskhand/{secrets.name_of(reference)}"}
            calls.add(Call(function, "secretsmanager:GetSecretValue", *_target(asked)))
        return variable_of(reference)

    with (
        patch.object(BaseClient, "_make_api_call", on_call),
        patch.object(secrets, "variable_of", on_reveal),
    ):
        yield calls


def _parts(operation, params):
    """IAM judges each part of a transaction as a call of its own."""
    parts = (part for action in params.get("TransactItems", ()) for part in action.items())
    return [(f"{kind}Item", asked) for kind, asked in parts] or [(operation, params)]


def _target(params):
    match params:
        case {"TableName": table}:
            partition = params.get("Key", {}).get("pk", {}).get("S", "")
            kind = ("dynamodb:LeadingKeys", re.sub("#.*", "#", partition))
            return f"arn:aws:dynamodb:{_HERE}:table/{table}", (kind,)
        case {"RequestItems": tables}:
            return (f"arn:aws:dynamodb:{_HERE}:table/{next(iter(tables))}",)
        case {"Bucket": bucket}:
            name = f"deskhand-{ACCOUNT}-{REGION}" if bucket == "deskhand" else bucket
            prefix = ("s3:prefix", params.get("Prefix", ""))
            return f"arn:aws:s3:::{name}/{params.get('Key', '')}".rstrip("/"), (prefix,)
        case {"QueueUrl": url}:
            return (f"arn:aws:sqs:{_HERE}:{url.rpartition('/')[2]}",)
        case {"FunctionName": name}:
            return (f"arn:aws:lambda:{_HERE}:function:{name}",)
        case {"SecretId": name}:
            return (f"arn:aws:secretsmanager:{_HERE}:secret:{name}-a1B2c3",)
        case {"stateMachineArn": arn} | {"executionArn": arn}:
            # A scenario may bring its own workflow. The template treats them all alike.
            return (re.sub(r":deskhand-\w+", ":deskhand-confirm", arn),)
        case {"FromEmailAddress": sender}:
            return f"arn:aws:ses:{_HERE}:identity/{sender}", (
                ("ses:FromAddress", "help@example.com"),
            )
        case {"DocumentName": name} | {"Name": name}:
            return (f"arn:aws:ssm:{_HERE}:document/{name}",)
    return ("*",)


def denied(calls, template):
    return sorted(
        f"{call.function}: {call.action} on {call.resource}"
        for call in calls
        if not template.allows(*call[:3], dict(call.context))
    )


class RoleCheck:
    """A pytest plugin: fails any scenario in which a function did what its role does not allow."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        if "scenarios" not in item.path.parts:
            return (yield)
        with recording() as calls:
            result = yield
        refused = denied(calls, template_of("everything", sandbox=True))
        for other in ("microsoft", "google"):  # no one stack can have every directory
            refused = refused and sorted({*refused} & {*denied(calls, template_of(other))})
        assert not refused, "\n".join(["AWS would deny (see deskhand/deploy/needs.py):", *refused])
        return result
