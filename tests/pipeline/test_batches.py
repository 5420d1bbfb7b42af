import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import LocalCluster

import empdyn
from empdyn.cli import main
from empdyn.pipeline import remote
from empdyn.pipeline.executors import execute
from empdyn.pipeline.jobs import jobs_for
from empdyn.spec.analysis import analysis_from
from empdyn.spec.file import settings_of


@pytest.fixture(scope="module")
def scheduler():
    """A real scheduler and two worker processes, on loopback."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, worker_dashboard_address="127.0.0.1:0", **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["processes", "dask"])
def pool(request):
    return {"workers": 2} if request.param == "processes" else {"scheduler": request.getfixturevalue("scheduler")}


def test_an_item_that_raises_fails_alone(pool):
    outcomes = sorted(execute(int, ["1", "x", "3"], **pool))
    assert [each.value for each in outcomes] == [1, None, 3] and outcomes[1].error.startswith("ValueError")


def test_a_killed_worker_loses_nothing(pool, tmp_path):
    # The shell kills the worker that started it, the first time only.
    once = f"test -e '{tmp_path}/mark' || {{ touch '{tmp_path}/mark'; kill -9 $PPID; }}"
    outcomes = sorted(execute(os.system, ["true", once, "true", "true"], **pool))
    assert (tmp_path / "mark").exists() and [each[1:] for each in outcomes] == [(0, None)] * 4


def test_an_item_that_always_kills_its_worker_fails_alone():
    outcomes = sorted(execute(os.system, ["kill -9 $PPID", "true"], workers=2))
    assert "died" in outcomes[0].error and outcomes[1].error is None


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from empdyn.pipeline.executors import execute\nprint(sorted(execute(abs, [-1, -2], workers=2)))")
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert printed.count("\n") == 1 and "value=2" in printed


def test_a_grid_is_crossed_and_a_bad_value_fails_alone(project):
    jobs = jobs_for([project], {"grid": {"seed": [1, -1], "equations": [{"x": "a*x"}, {"y": "b"}]}})
    assert [job.label for job in jobs.values()][:2] == ["seed=1, equations=x: a*x", "seed=1, equations=y: b"]
    assert [job.analysis and job.analysis.equations for job in jobs.values()] == [{"x": "a*x"}, {"y": "b"}, None, None]
    assert list(jobs_for(["a/x.csv", "a/x.csv", "b/y.csv"], {})) == ["a-x.csv", "a-x.csv-2", "y"]


def test_a_remote_job_needs_no_shared_disk(project, tmp_path):
    order = remote.order_for(analysis_from(settings_of(project)), tmp_path / "out", ())
    shutil.rmtree(project.parent)
    built, cache = remote.fulfil(order)
    assert built.failure is None and "results.json" in built.files
    assert remote.fulfil(order._replace(settings=order.settings | {"title": "New"}, cache=cache))[0].ran == []


def test_groups_give_the_same_results_locally_and_on_dask(project, make, scheduler, tmp_path):
    groups = {"../<b>north</b>": make.growth(0.8), "=south": make.growth(0.5), "short": make.growth(0.5).head(2)}
    table = pd.concat(groups, names=["site", None]).reset_index(level=0)
    table.to_csv(project.with_name("growth.csv"), index=False)
    settings = {"group": "site", "each_group": True}
    local = empdyn.run_batch([project], settings, out=tmp_path / "local", formats=(), workers=1)
    assert list(local.failures) == ["site-short"] and all(
        r.folder.parent == tmp_path / "local" for r in local.reports.values()
    )
    rates = [report.summary["parameters"]["a"]["estimate"] for report in local.reports.values()]
    assert rates == pytest.approx([0.8, 0.5], abs=0.1)
    page = local.index.read_text()
    assert "&lt;b&gt;north" in page and 'href="site-south/results.json"' in page and "site: short" in page

    (bad := tmp_path / "bad.yml").write_text("data: [")
    command = [
        "run",
        str(project),
        str(bad),
        "-p",
        "group=site",
        "-p",
        "each_group=yes",
        "--to",
        "",
        "--scheduler",
        scheduler,
    ]
    result = CliRunner().invoke(main, [*command, "--out", str(tmp_path / "dask")])
    assert result.exit_code == 1 and "2 of 4 analyses failed" in result.stderr and "bad.yml, line 1" in result.stderr
    for name, report in local.reports.items():
        remote_folder = tmp_path / "dask" / f"analysis-{name}"
        assert empdyn.load(remote_folder).parameters.equals(empdyn.load(report.folder).parameters)
        assert (remote_folder / ".empdyn/discover/done.json").is_file()
