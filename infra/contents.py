"""Has the installer put the models, the config and the documents in the bucket."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from aws_cdk import AssetHashType, CfnResource, CustomResource, aws_lambda, aws_s3, aws_s3_assets

from deskhand.deploy import blueprint, bucket, content
from deskhand.deploy.installer import INDEX_FORMAT, THIS_BUCKET
from deskhand.deploy.needs import NEEDS
from deskhand.domain.inbound import digest
from deskhand.rag.index.models import model_files
from deskhand.runtime.environment import CONFIG_KEY

from .common import Site, allow
from .lambdas import Builder
from .roles import new_role
from .storage import Storage


class Contents:
    """The order of an upgrade: models, sync, the new index, rag, and last the config."""

    def __init__(self, builder: Builder, storage: Storage, scratch: Path) -> None:
        site = self._site = builder.site
        parts = blueprint.of(site.config, site.sandbox)
        models, files = _models(site, scratch / "models"), _files(site, parts, scratch / "content")
        self._installer = _installer(builder, storage, files.bucket)
        self.models = self._step("models", Bucket=models.s3_bucket_name, Key=models.s3_object_key)
        self.reindex = self._step("reindex", Format=parts[INDEX_FORMAT])
        self.files = self._step("content", Bucket=files.s3_bucket_name, Key=files.s3_object_key)

    def order(self, functions: Mapping[str, aws_lambda.Function]) -> None:
        # Only the functions themselves: their triggers come after the config that they read.
        resources = {name: function.node.default_child for name, function in functions.items()}
        before = {name: resource for name, resource in resources.items() if resource}
        for name, resource in before.items():
            if bucket.MODELS in NEEDS[name].reads:
                resource.node.add_dependency(self.models)
        self.reindex.node.add_dependency(before["sync"])
        before["rag"].node.add_dependency(self.reindex)
        # New code reads an old config, but old code refuses settings that it does not know.
        self.files.node.add_dependency(*before.values())

    def guard(self) -> None:
        """Call this last. What waits for everything is deleted first, and can stop a removal."""
        everything = [c for c in self._site.scope.node.find_all() if isinstance(c, CfnResource)]
        self._step("guard").node.add_dependency(*everything)

    def _step(self, step: str, **properties: str) -> CustomResource:
        return CustomResource(
            self._site.scope,
            f"install-{step}",
            resource_type="Custom::DeskhandInstall",
            service_token=self._installer.function_arn,
            properties={"Step": step, **properties},
        )


def _installer(builder: Builder, storage: Storage, assets: aws_s3.IBucket) -> aws_lambda.Function:
    site, role = builder.site, new_role(builder.site, "installer")
    objects = storage.bucket.arn_for_objects
    archives = assets.arn_for_objects("*.zip")
    allow(role, ["s3:GetObject"], [archives], "this deploy's files, and a rollback's")
    allow(role, ["s3:ListBucket"], [storage.bucket.bucket_arn])
    allow(role, ["s3:GetObject", "s3:PutObject"], [objects(bucket.BLUEPRINT_KEY)])
    allow(role, ["s3:PutObject"], [objects(CONFIG_KEY), objects(f"{bucket.MODELS}*")], "the models")
    documents = objects(f"{bucket.DOCUMENTS}*")
    allow(role, ["s3:PutObject", "s3:DeleteObject"], [documents], "the documents")
    allow(role, ["lambda:InvokeFunction"], [site.function_arn(f) for f in ("sync", "installer")])
    timers = {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": ["timers#tools"]}}
    allow(role, ["dynamodb:Query"], [storage.table.table_arn], conditions=timers)
    environment = {"DESKHAND_STACK": site.name, "DESKHAND_BUCKET": storage.bucket.bucket_name}
    environment["DESKHAND_TABLE"] = storage.table.table_name
    return builder.function("installer", role, environment)


def _models(site: Site, folder: Path) -> aws_s3_assets.Asset:
    _gather(files := model_files(), folder)
    return aws_s3_assets.Asset(
        site.scope,
        "Models",
        path=str(folder),
        asset_hash=digest(*files),  # each key names its revision
        asset_hash_type=AssetHashType.CUSTOM,
    )


def _files(site: Site, parts: dict[str, str], folder: Path) -> aws_s3_assets.Asset:
    _gather(content.documents(site.config).files, folder)
    (folder / CONFIG_KEY).write_text(content.config_json(site.config, THIS_BUCKET), "utf-8")
    (folder / bucket.BLUEPRINT_KEY).write_text(json.dumps(parts), "utf-8")
    return aws_s3_assets.Asset(site.scope, "Content", path=str(folder))


def _gather(files: bucket.Files, folder: Path) -> None:
    folder.mkdir()
    for key, file in files.items():
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / key)
