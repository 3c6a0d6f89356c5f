"""Creates on moto what the CDK stack creates on AWS."""

import json
import secrets
from collections.abc import Iterable

from deskhand.config.schema import Config
from deskhand.runtime import aws, topology
from deskhand.runtime.environment import CONFIG_KEY, Variable
from deskhand.runtime.secrets import CODE_KEY, name_of

STACK = "deskhand"
REGION = "us-east-1"
_ACCOUNT = "123456789012"
_SQS_ARN = f"arn:aws:sqs:{REGION}:{_ACCOUNT}:"


def create(public_url: str, more_secrets: Iterable[str] = ()) -> dict[Variable, str]:
    """Returns the functions' environment. Each secret gets a value that is made up."""
    for table in (STACK, f"{STACK}-sandbox"):
        aws.client("dynamodb").create_table(
            TableName=table,
            BillingMode="PAY_PER_REQUEST",
            KeySchema=[
                {"AttributeName": "pk", "KeyType": "HASH"},
                {"AttributeName": "sk", "KeyType": "RANGE"},
            ],
            AttributeDefinitions=[{"AttributeName": n, "AttributeType": "S"} for n in ("pk", "sk")],
        )
    sqs, dead_letters = aws.client("sqs"), f"{STACK}-dead-letters.fifo"
    sqs.create_queue(QueueName=dead_letters, Attributes={"FifoQueue": "true"})
    redrive = {
        "deadLetterTargetArn": _SQS_ARN + dead_letters,
        "maxReceiveCount": topology.MAX_RECEIVES,
    }
    queue = sqs.create_queue(
        QueueName=f"{STACK}-conversations.fifo",
        Attributes={
            "FifoQueue": "true",
            "VisibilityTimeout": str(topology.VISIBILITY_SECONDS),
            "RedrivePolicy": json.dumps(redrive),
        },
    )
    aws.client("s3").create_bucket(Bucket=STACK)
    for reference in (CODE_KEY, *more_secrets):
        aws.client("secretsmanager").create_secret(
            Name=f"{STACK}/{name_of(reference)}", SecretString=secrets.token_hex(32)
        )
    return {
        "DESKHAND_STACK": STACK,
        "DESKHAND_TABLE": STACK,
        "DESKHAND_QUEUE_URL": queue["QueueUrl"],
        "DESKHAND_BUCKET": STACK,
        "DESKHAND_MACHINE_ARN_PREFIX": f"arn:aws:states:{REGION}:{_ACCOUNT}:stateMachine:{STACK}-",
        "DESKHAND_PUBLIC_URL": public_url,
    }


def publish(config: Config) -> None:
    aws.client("s3").put_object(Bucket=STACK, Key=CONFIG_KEY, Body=config.model_dump_json())


def create_machine(config: Config, workflow: str) -> None:
    approval, tools = (
        f"arn:aws:lambda:{REGION}:{_ACCOUNT}:function:{STACK}-{name}"
        for name in ("approval", "tools")
    )
    aws.client("stepfunctions").create_state_machine(
        name=f"{STACK}-{workflow}",
        definition=json.dumps(config.workflows[workflow].definition(approval, tools)),
        roleArn=f"arn:aws:iam::{_ACCOUNT}:role/{STACK}-workflows",
    )
