"""`deskhand report` and `deskhand preview`."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from deskhand.cli.deployed import deployed
from deskhand.cli.documents import index_quietly
from deskhand.config.load import CONFIG_FILE, assemble, sandbox_settings
from deskhand.config.schema import Config
from deskhand.config.search import SearchSettings
from deskhand.deploy.stack import explained
from deskhand.domain.errors import InputError
from deskhand.operations.relisting import relist
from deskhand.operations.report import render
from deskhand.operations.report.account import account
from deskhand.operations.report.coverage import Progress
from deskhand.operations.report.export_dates import days_of
from deskhand.operations.report.exports import read_export
from deskhand.operations.report.period import ReportPeriod, day_of
from deskhand.operations.report.preview import preview as previewed
from deskhand.operations.report.review import Evidence, review
from deskhand.operations.report.sample import SampleMonth
from deskhand.operations.setup import load
from deskhand.runtime.paths import make_folder
from deskhand.runtime.wiring import Wiring

_SECONDS_BETWEEN_LINES = 15  # of progress, where there is no terminal to draw a bar on


def report(options: Namespace) -> None:
    now = time.time()
    period = ReportPeriod.chosen(options.first, options.last, day_of(now))
    if options.sample:
        config = assemble(sandbox_settings())
        evidence = SampleMonth(period, now).evidence
    else:
        try:
            running = deployed(options.folder)
        except InputError as error:
            raise InputError(f"{error} To see a report now, add --sample.") from error
        if options.relist:
            with explained("read the desk's records"):
                print(f"Listed {relist(running.table):,} records by day.", file=sys.stderr)
        config, evidence = running.config, Evidence.of(running, period)
    make_folder(options.out)  # before the work, so that a wrong folder costs no minutes
    wired = _with_own_index(config)
    with shown_progress() as progress, explained("read the desk's records"):
        reviewed = review(wired, evidence, period, now, progress)
    document = account(reviewed, config, sample=options.sample)
    name = f"{'sample-' * options.sample}report-{period.first}-to-{period.last}"
    print(render.save(document, options.out, name))


def preview(options: Namespace) -> None:
    config, file, now = load(options.folder, options.kb), options.file, time.time()
    make_folder(options.out)
    cautions = []
    if options.sample:
        file = options.out / "sample-tickets.csv"
        render.write(file, SampleMonth(ReportPeriod.month_before(day_of(now)), now).export())
        cautions.append("Sample: these tickets are generated, and belong to no real company.")
    elif not (options.folder / CONFIG_FILE).exists():
        borrowed = "tools and apps" if options.kb else "tools, apps and documents"
        cautions.append(
            f"The {borrowed} are those of the sample company, {config.company.name}. For your "
            f"own, run this beside your {CONFIG_FILE}{'' if options.kb else ', or add --kb DIR'}."
        )
    export = read_export(file)
    days = days_of(export.tickets, options.dates)
    wired = _with_own_index(config)
    with shown_progress() as progress:
        document = previewed(wired, export, days, file.name, cautions, progress)
    print(render.save(document, options.out, f"preview-{file.stem}"))


def _with_own_index(config: Config) -> Wiring:
    """The documents are indexed in this machine's cache, so that no shared index is written."""
    config = config.model_copy(update={"search": SearchSettings(kind="embedded")})
    index_quietly(config)
    return Wiring(config)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    said_at, shown = time.monotonic(), ""
    with tqdm(leave=False, disable=None, unit="") as bar:

        def show(stage: str, done: int, total: int) -> None:
            nonlocal said_at, shown
            if stage != shown:
                shown = stage
                bar.set_description(stage, refresh=False)
                bar.reset(total or float("inf"))
            bar.update(done - bar.n)
            if bar.disable and time.monotonic() - said_at > _SECONDS_BETWEEN_LINES:
                said_at = time.monotonic()
                print(f"{stage}: {done:,}" + f" of {total:,}" * bool(total), file=sys.stderr)

        yield show
