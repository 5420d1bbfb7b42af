"""The command line. Each command imports what it needs when it runs, so that `--help` is immediate."""

import atexit
import gc
import textwrap
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from empdyn import __version__
from empdyn.errors import EmpdynError, SettingError
from empdyn.pipeline.options import executor_options
from empdyn.spec.stages import STAGES

_ELSEWHERE = {"recovery": "empdyn.recovery.commands", "site": "empdyn.recovery.commands"}
_COLOURS = {"info": None, "warning": "yellow", "error": "red"}
_PATH = click.Path(path_type=Path)
_settings = click.option(
    "-p", "pairs", multiple=True, metavar="KEY=VALUE", help="Set a key of the analysis file, dotted where nested."
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *_ELSEWHERE]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(_ELSEWHERE[name]), name) if name in _ELSEWHERE else self.commands.get(name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EmpdynError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="empdyn")
def main() -> None:
    """Find the equation behind a time series, test it, and write it up."""
    # Otherwise a fifth of a short command goes on searching the libraries' objects for garbage, again and again while
    # they are imported and once more at the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _show(lines: Iterable[str], findings: Iterable[Mapping[str, str]]) -> None:
    click.secho("\n".join(lines) + "\n", bold=True)
    for finding in findings:
        severity = finding["severity"]
        text = textwrap.fill(f"{severity}: {finding['message']}", 110, subsequent_indent="  ", break_on_hyphens=False)
        click.secho(text, fg=_COLOURS[severity])


def _near(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


@main.command()
@click.argument("files", nargs=-1, required=True, type=_PATH, metavar="ANALYSIS.yml|DATA...")
@_settings
@click.option("--out", type=_PATH, metavar="DIR", help="The report's folder.  [default: NAME-report]")
@click.option("--to", "formats", multiple=True, help="Any of html, pdf, latex and docx.  [default: html,pdf]")
@click.option("--stage", type=click.Choice(STAGES), help="Make only this stage's page, in DIR/stages.")
@executor_options
def run(
    files: tuple[Path, ...], pairs: tuple[str, ...], out: Path | None, formats: tuple[str, ...], stage: Any, **pool: Any
) -> None:
    """Find the law, test it and render the report.

    Several files, a `grid` or `each_group` make a batch: a report for each analysis, and an index page. A rerun
    repeats only the stages that are out of date.
    """
    from empdyn.pipeline import run as runs
    from empdyn.spec.file import parse_overrides, settings_of

    overrides, formats = parse_overrides(pairs), formats or runs.DEFAULT_FORMATS
    if len(files) > 1 or pool["scheduler"] or any(map(settings_of(files[0], overrides).get, ("grid", "each_group"))):
        if stage:
            raise SettingError("--stage is for one analysis on this machine, not for a batch.")
        return _batch(files, overrides, out=out, formats=formats, **pool)
    report = runs.run(files[0], overrides, out=out, formats=formats, stage=stage)
    if report.summary:
        shown = [each for each in report.summary["findings"] if each["severity"] != "info" or each["code"] == "roles"]
        _show(["", *report.summary["lines"]], shown)
    for warning in report.warnings:
        click.echo(warning, err=True)
    click.echo(f"\nWrote {', '.join(str(_near(path)) for path in report.documents or [report.folder])}")


def _batch(files: tuple[Path, ...], overrides: Mapping[str, Any], **options: Any) -> None:
    from empdyn.pipeline.batch import run_batch

    batch = run_batch(files, overrides, **options)
    for name, report in batch.reports.items():
        click.echo(f"{name}: {'; '.join(report.summary['lines'])}")
    for name, reason in batch.failures.items():
        click.secho(f"{name} failed: {reason}", fg="red", err=True)
    click.echo(f"\nWrote {_near(batch.index)}")
    if batch.failures:
        raise EmpdynError(f"{len(batch.failures)} of {len(batch.failures) + len(batch.reports)} analyses failed.")


@main.command()
@click.argument("file", type=_PATH, metavar="DATA|ANALYSIS.yml")
@_settings
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON that `empdyn.load` opens.")
def discover(file: Path, pairs: tuple[str, ...], as_json: bool) -> None:
    """Print the equations, with no report."""
    from empdyn.spec.analysis import analysis_from
    from empdyn.spec.file import parse_overrides, settings_of

    settings = settings_of(file, parse_overrides(pairs))
    analysis = analysis_from(settings)
    if analysis.data is None or analysis.grid or analysis.each_group:
        raise SettingError("`empdyn discover` takes one analysis, which names its `data`. `empdyn run` takes batches.")
    from empdyn import api

    result = api.discover(settings.pop("data"), **settings)
    if as_json:
        from empdyn.base.storage import to_json

        return click.echo(to_json(result), nl=False)
    lines = result.model.lines()
    if analysis.equations:
        lines += ["", result.parameters.rename_axis(None).to_string(float_format="{:.4g}".format)]
    _show(lines, map(vars, result.findings))


@main.command()
@click.argument("data", type=_PATH)
@_settings
@click.option("--out", type=_PATH, metavar="FILE", help="The analysis file.  [default: NAME.yml]")
def init(data: Path, pairs: tuple[str, ...], out: Path | None) -> None:
    """Write a commented analysis file for a data file."""
    from empdyn.pipeline.start import write_starter
    from empdyn.spec.file import parse_overrides

    path = out or Path(f"{data.stem}.yml")
    roles = write_starter(data, parse_overrides(pairs), path)
    click.echo(f"Time: {', '.join(roles.time_parts) or 'no column; see `time` and `step` in the file'}")
    click.echo(f"States: {', '.join(roles.states)}")
    for name, reason in roles.set_aside.items():
        click.echo(f"Set aside: {name} ({reason})")
    click.echo(f"Wrote {path}. Check it, then give it to `empdyn run`.")


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--data", type=_PATH, help="Where the data file is now, if it has moved.")
def verify(folder: Path, data: Path | None) -> None:
    """Rerun a report's analysis and say whether its results hold."""
    from empdyn.pipeline import verification

    verdict = verification.verify(folder, data)
    for line in (*verdict.changes, *verdict.differences):
        click.echo(line)
    click.echo("The results hold." if verdict.holds else "The results do not hold.")
    if not verdict.holds:
        raise SystemExit(1)


@main.command()
@click.argument("parts", nargs=-1, type=click.Choice(["quarto", "kernels", "julia"]))
def setup(parts: tuple[str, ...]) -> None:
    """Install Quarto and compile the kernels, or install Julia.

    A first run does the first two by itself. `empdyn setup julia` installs PySR and Julia, for `backend: pysr`.
    """
    from empdyn.toolchain import julia, quarto

    for part in parts or ("quarto", "kernels"):
        if part == "quarto":
            click.echo(f"Quarto {quarto.quarto(['--version'], Path.cwd()).strip()} is ready.")
        elif part == "julia":
            click.echo(f"PySR is ready, in {julia.setup().command[0]}.")
        else:
            from empdyn.pipeline.warming import compile_kernels

            compile_kernels()
            click.echo("The kernels are compiled.")


@main.command()
@click.argument("stage", type=click.Choice(STAGES))
@click.option("--out", type=_PATH, metavar="FILE", help="The copy.  [default: my-STAGE.py]")
def template(stage: str, out: Path | None) -> None:
    """Copy a stage's template, to edit it."""
    from empdyn.pipeline.folder import write_new
    from empdyn.toolchain.files import shipped

    path = out or Path(f"my-{stage}.py")
    write_new(path, (shipped("templates") / f"{stage}.py").read_text("utf-8"))
    click.echo(f"Wrote {path}. To use it, add this line to the analysis file:\ntemplates: {{{stage}: {path}}}")


@main.command()
def settings() -> None:
    """List every key of the analysis file."""
    from empdyn.spec.reference import listing

    click.echo(listing())
