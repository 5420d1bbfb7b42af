"""The shipped templates need only the preprocess and discover stages, so a whole run uses two kernels."""

import asyncio
import os

import pytest

import empdyn
from empdyn.pipeline.plan import Plan
from empdyn.spec.stages import STAGES

AS_SHIPPED = {"templates": None, "threads": 2}


@pytest.fixture(autouse=True)
def short_templates(project, monkeypatch):
    monkeypatch.setattr(Plan, "template", lambda plan, stage: project.with_name(f"{stage}.py"))


def append(path, code):
    path.write_text(path.read_text() + code + "\n")


def test_a_failure_stops_later_stages_and_lets_earlier_ones_finish(project, tmp_path):
    pid, out = tmp_path / "pid", tmp_path / "out"
    original = {stage: project.with_name(f"{stage}.py").read_text() for stage in ("residuals", "recovery")}
    append(project.with_name("recovery.py"), f"import os, time\nopen({str(pid)!r}, 'w').write(str(os.getpid()))")
    append(project.with_name("recovery.py"), f"# %%\nopen({str(tmp_path / 'go')!r}, 'w')\ntime.sleep(3600)")
    wait = f"import os, time\nwhile not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.05)"
    append(project.with_name("residuals.py"), f"{wait}\n1 / 0")
    with pytest.raises(empdyn.EmpdynError, match="The residuals stage failed"):
        empdyn.run(project, AS_SHIPPED, out=out, formats=())
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)

    for stage, text in original.items():
        project.with_name(f"{stage}.py").write_text(text)
    report = empdyn.run(project, AS_SHIPPED, out=out, formats=())
    assert report.ran == STAGES[3:] and report.summary["kind"] == "map"


def test_a_stage_alone_runs_only_those_that_it_needs(project, tmp_path):
    report = empdyn.run(project, AS_SHIPPED, out=tmp_path / "out", formats=(), stage="validate")
    assert report.ran == ("preprocess", "discover", "validate")


def test_the_search_starts_once_the_series_is_saved_and_is_kept_for_a_rerun(project, tmp_path):
    found = str(tmp_path / "found")
    append(project.with_name("discover.py"), f"open({found!r}, 'w')")
    wait = f"import os, time\nany(os.path.exists({found!r}) or time.sleep(0.05) for _ in range(2000)) or 1 / 0"
    append(project.with_name("preprocess.py"), wait)
    assert empdyn.run(project, AS_SHIPPED, out=tmp_path / "out", formats=()).ran == STAGES
    assert empdyn.run(project, AS_SHIPPED | {"title": "New"}, out=tmp_path / "out", formats=()).ran == ()


def test_a_stage_that_is_waiting_for_a_failed_search_never_runs(project, tmp_path, capsys):
    append(project.with_name("discover.py"), "1 / 0")
    with pytest.raises(empdyn.EmpdynError, match="The discover stage failed"):
        empdyn.run(project, AS_SHIPPED, out=tmp_path / "out", formats=())
    assert "residuals" not in capsys.readouterr().err
    assert {path.stem for path in (tmp_path / "out/notebooks").iterdir()} == set(STAGES[:3])


def test_a_run_works_inside_an_event_loop_as_in_jupyter(project, tmp_path):
    async def cell():
        return empdyn.run(project, AS_SHIPPED, out=tmp_path / "out", formats=())

    assert asyncio.run(cell()).ran == STAGES
