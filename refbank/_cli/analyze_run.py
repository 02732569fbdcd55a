import json
import sys
from pathlib import Path
from typing import Any

import click

from refbank._cli.common import CONTEXT, Command, Terminal, bank_option, jobs_option
from refbank._cli.counting import counting_options

_PATH = click.Path(path_type=Path)
ALLOWANCES = ("backdrop", "stage-offset", "props", "tone-curve")  # the profile module is slow to import


@click.command("analyze-run", cls=Command, context_settings=CONTEXT)
@click.argument("capture_dir", type=_PATH)
@bank_option
@click.option("--out", type=_PATH, metavar="DIR", help="Where the reports go. Default: the capture's folder.")
@click.option("--expected-scene", metavar="ID", help="Default: from result.json, else the folder's name.")
@click.option(
    "--allow",
    type=click.Choice(ALLOWANCES, case_sensitive=False),
    multiple=True,
    help="Allow this difference too. May be repeated.",
)
@click.option("--strict", is_flag=True, help="Drop the profile's allowances.")
@counting_options
@click.option(
    "--explain/--no-explain",
    default=None,
    help="Caption a few frames of every run, or of none. Default: of runs that are not validated.",
)
@click.option("--explainer", metavar="NAME", help="florence2, smolvlm, smolvlm-256m, a folder or a URL.")
@click.option("--baseline", type=_PATH, metavar="OUT_DIR", help="An earlier output folder to compare with.")
@click.option("--junit", type=_PATH, metavar="FILE", help="Also write a JUnit XML report.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary on stdout, and nothing else there.")
@jobs_option
@click.version_option(package_name="refbank")
def analyze_run(
    capture_dir: Path,
    bank: Path | None,
    out: Path | None,
    expected_scene: str | None,
    allow: tuple[Any, ...],
    strict: bool,
    ignore: tuple[Any, ...],
    tolerance: int | None,
    lockstep: bool,
    explain: bool | None,
    explainer: str | None,
    baseline: Path | None,
    junit: Path | None,
    as_json: bool,
    jobs: int,
) -> None:
    """Judge one run, or a folder of runs, against the bank.

    Exit status: 0 validated, 1 a regression, 2 bad usage or unusable input, 3 inconclusive.
    """
    from analyze.judge import Options
    from analyze.reports.batch import batch_json
    from analyze.reports.documents import summary_json
    from analyze.reports.terminal import batch_table, run_lines
    from analyze.runner import Request, analyze_runs
    from refbank.bank.reader import find_bank, open_bank
    from refbank.textfiles import printable

    options = Options(expected_scene, allow, strict, jobs, ignore, tolerance, lockstep)
    request = Request(capture_dir, out, options, explain, explainer, baseline, junit)
    done = analyze_runs(request, open_bank(find_bank(bank), jobs), Terminal())
    if done.is_batch:
        click.echo(f"{batch_table(done.batch)}\nOpen {printable(str(done.page))}", err=as_json)
    else:
        click.echo(run_lines(done.batch, done.page), err=as_json)
    if as_json:
        summary = None if done.is_batch else done.batch.rows[0].entry.summary
        click.echo(json.dumps(summary_json(summary) if summary else batch_json(done.batch), indent=1))
    sys.exit(done.batch.exit_status)
