import json
import re
from pathlib import Path

import pytest

from deskhand.deploy.needs import NEEDS
from deskhand.runtime import secrets, topology
from deskhand.runtime.invocation import _COUNTED
from tests.infra.setups import DEFAULT, SETUPS, write_folder
from tests.infra.template import lint, needs_node, synthesise, template_of

pytestmark = needs_node
RUNBOOK = Path(__file__).parents[2] / "docs" / "runbook.md"
SECRET = "AWS::SecretsManager::Secret"
OTHER_SETUPS = [name for name in ("sandbox", *SETUPS) if name != "everything"]


@pytest.mark.parametrize(
    "setup", ["everything", *(pytest.param(name, marks=pytest.mark.long) for name in OTHER_SETUPS)]
)
def test_cfn_lint_and_cdk_nag_find_nothing(setup):
    template = template_of(setup)
    assert template.findings == []
    assert lint(template.file) == []


def test_every_suppression_is_of_one_finding_and_has_a_reason():
    suppressed = [pair for each in template_of("everything").suppressions for pair in each.items()]
    assert len(suppressed) > 20
    for rule, reason in suppressed:
        assert not rule.endswith("IAM5")
        assert len(reason.split()) >= 5


def test_both_checkers_can_fail(tmp_path):
    def spoil(stack):
        from aws_cdk import aws_iam

        turn = stack.node.find_child("Desk").functions["turn"]
        turn.add_to_role_policy(aws_iam.PolicyStatement(actions=["s3:*"], resources=["*"]))
        turn.node.default_child.add_property_override("Timeout", 9_000)

    template = synthesise(write_folder(tmp_path, DEFAULT), change=spoil)
    assert any("IAM5[Action::s3:*]" in finding for finding in template.findings)
    assert any("9000" in match for match in lint(template.file))


def test_every_function_says_what_it_needs():
    assert set(NEEDS) == {*topology.FUNCTIONS, "report"}


def test_a_later_deploy_has_no_reason_to_write_a_secret_again():
    few, many = template_of("default").of(SECRET), template_of("everything").of(SECRET)
    assert few.items() <= many.items()
    generated = {each["Name"] for each in many.values() if "GenerateSecretString" in each}
    assert generated == {"deskhand/code-key", "deskhand/session-key", "deskhand/diag-token"}
    assert {each.get("SecretString") for each in many.values()} == {secrets.UNSET, None}


def test_an_upgrade_replaces_nothing_that_an_open_wait_lives_in():
    before, after = template_of("default"), template_of("everything")
    for kind, name in {
        "AWS::DynamoDB::Table": "TableName",
        "AWS::SQS::Queue": "QueueName",
        "AWS::Lambda::Function": "FunctionName",
        "AWS::StepFunctions::StateMachine": "StateMachineName",
    }.items():
        for logical_id, resource in before.of(kind).items():
            assert after.of(kind)[logical_id][name] == resource[name]


def test_data_outlives_the_stack_and_only_old_files_expire():
    template = template_of("embedded")
    kept = [
        each["Type"]
        for each in template.resources.values()
        if each.get("DeletionPolicy", "").startswith("Retain")
    ]
    assert sorted(kept) == ["AWS::DynamoDB::Table", "AWS::S3::Bucket", "AWS::S3::Bucket"]
    [table] = template.of("AWS::DynamoDB::Table").values()
    assert table["TimeToLiveSpecification"] == {"AttributeName": "expires", "Enabled": True}
    assert table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    assert {
        rule["Prefix"]: rule["ExpirationInDays"]
        for bucket in template.of("AWS::S3::Bucket").values()
        for rule in bucket["LifecycleConfiguration"]["Rules"]
    } == {"attachments/": 2, "audit/": 400}


def test_a_new_index_is_built_before_rag_changes_and_the_config_comes_last():
    template = template_of("default")
    steps = {v["Step"]: k for k, v in template.of("Custom::DeskhandInstall").items()}
    ids = {v["FunctionName"]: k for k, v in template.of("AWS::Lambda::Function").items()}
    for function in ("sync", "rag", "report"):
        assert steps["models"] in template.waits_for(ids[f"deskhand-{function}"])
    assert ids["deskhand-sync"] in template.waits_for(steps["reindex"])
    assert steps["reindex"] in template.waits_for(ids["deskhand-rag"])
    assert template.waits_for(steps["content"]) >= {
        *(ids[f"deskhand-{function}"] for function in topology.FUNCTIONS),
        *template.of("AWS::StepFunctions::StateMachine"),
    }
    for logical_id, rule in template.of("AWS::Events::Rule").items():
        assert "EventPattern" in rule or steps["content"] in template.waits_for(logical_id)


def test_no_log_holds_a_task_token_or_an_approval_link():
    template = template_of("default")
    for machine in template.of("AWS::StepFunctions::StateMachine").values():
        assert machine["LoggingConfiguration"]["IncludeExecutionData"] is False
    [stage] = template.of("AWS::ApiGatewayV2::Stage").values()
    assert "path" not in stage["AccessLogSettings"]["Format"].lower()
    assert stage["DefaultRouteSettings"]["ThrottlingRateLimit"] == 200


def test_lambda_neither_drops_a_long_conversation_nor_runs_two_syncs():
    template = template_of("default")
    assert template.function("turn")["RecursiveLoop"] == "Allow"
    assert template.function("sync")["ReservedConcurrentExecutions"] == 1


def test_only_written_audit_records_are_streamed():
    mappings = template_of("default").named("AWS::Lambda::EventSourceMapping", "FunctionName")
    [pattern] = mappings["deskhand-audit"]["FilterCriteria"]["Filters"]
    assert json.loads(pattern["Pattern"]) == {
        "eventName": ["INSERT", "MODIFY"],
        "dynamodb": {"Keys": {"pk": {"S": [{"prefix": "audit#"}]}}},
    }


def test_a_custom_domain_is_the_public_address():
    template = template_of("redundant-on-own-domain")
    variables = template.function("approval")["Environment"]["Variables"]
    assert variables["DESKHAND_PUBLIC_URL"] == "https://desk.example.com"
    assert list(template.named("AWS::Route53::RecordSet", "Name")) == ["desk.example.com"]


def test_each_alarm_notifies_watches_a_metric_that_is_sent_and_is_in_the_runbook():
    template = template_of("everything")
    alarms = template.named("AWS::CloudWatch::Alarm", "AlarmName")
    sections = re.findall(r"(?m)^### (\S+)$", RUNBOOK.read_text())
    assert sorted(f"deskhand-{name}" for name in sections) == sorted(alarms)
    [subscription] = template.of("AWS::SNS::Subscription").values()
    assert subscription["Endpoint"] == "oncall@example.com"
    for alarm in alarms.values():
        assert alarm["AlarmActions"] == [subscription["TopicArn"]]
        if alarm["Namespace"] == "deskhand":
            assert alarm["MetricName"] in {*_COUNTED.values(), "ModelSpendUsd"}


@pytest.mark.parametrize(("setup", "dollars"), [("embedded", 8), ("default", 37)])
def test_what_is_charged_by_the_month_leaves_room_in_the_bill(setup, dollars):
    """List prices in us-east-1. A type that is in neither list may have a price of its own."""
    monthly = {
        SECRET: 0.40,
        "AWS::CloudWatch::Alarm": 0.10,
        "AWS::CloudWatch::Dashboard": 3,
        "AWS::OpenSearchService::Domain": 730 * 0.036 + 20 * 0.122,
    }
    by_use = {"ApiGatewayV2", "DeskhandInstall", "DynamoDB", "Events", "IAM", "Lambda", "Logs"}
    by_use |= {"S3", "SNS", "SQS", "StepFunctions"}
    template = template_of(setup)
    kinds = [each["Type"] for each in template.resources.values()]
    assert {kind.split("::")[1] for kind in kinds if kind not in monthly} <= by_use
    for domain in template.of("AWS::OpenSearchService::Domain").values():
        nodes = domain["ClusterConfig"]
        assert (nodes["InstanceCount"], nodes["InstanceType"]) == (1, "m7g.medium.search")
    assert sum(monthly.get(kind, 0) for kind in kinds) <= dollars
