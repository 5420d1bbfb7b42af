"""The commands `empdyn recovery` and `empdyn site`. Nothing heavy is imported until one of them runs."""

from pathlib import Path
from typing import Any

import click

from empdyn.base.limits import MAX_BENCHMARK_CASES
from empdyn.pipeline.options import executor_options

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("suites", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Run every built-in suite.")
@click.option("--quick", is_flag=True, help="Run the quick tier, and fail if a case does.")
@click.option("--method", "-m", "methods", multiple=True, help="Run only this method. May be repeated.")
@click.option("--system", "-s", "systems", multiple=True, help="Run only this system. May be repeated.")
@click.option("--seeds", type=click.IntRange(1, MAX_BENCHMARK_CASES), help="The number of seeds.")
@click.option("--condition", "-c", "conditions", multiple=True, metavar="KEY=VALUES", help="Such as noise=0.01,0.1.")
@click.option(
    "--catalogue",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="A file of systems to use in place of the suite's, such as odebench.json.",
)
@click.option("--out", type=_FOLDER, help="[default: recovery/results; recovery/trials for part of a suite]")
@click.option("--again", is_flag=True, help="Repeat cases that this code has already run.")
@click.option("--show", is_flag=True, help="Print the saved results, and run nothing.")
@executor_options
def recovery(**arguments: Any) -> None:
    """Run benchmarks on systems whose laws are known.

    Each of SUITES is a built-in suite's name, or the path of a suite or of a catalogue of systems. With none, the
    built-in suites are listed. An interrupted run resumes. Cases run one at a time, so that they can be timed,
    unless --workers says otherwise.
    """
    from empdyn.recovery.session import Request, carry_out

    carry_out(Request(**arguments))


@click.command()
@click.option("--out", type=_FOLDER, default="_site", show_default=True, help="The folder for the website.")
@click.option("--results", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Saved results to show.")
@click.option("--examples/--no-examples", default=True, help="Whether to run and include the example reports.")
def site(out: Path, results: Path | None, examples: bool) -> None:
    """Build the website: the manual, the example reports and the saved benchmark results."""
    from empdyn.recovery.site.build import build

    click.echo(build(out, results, examples))
