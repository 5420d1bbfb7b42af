"""Command-line options that several commands share."""

from collections.abc import Callable
from typing import Any

import click


def executor_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--scheduler` and `--workers`."""
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, not on local processes.")
    workers = click.option("--workers", type=click.IntRange(1), help="Local processes; by default, one for each core.")
    return scheduler(workers(command))
