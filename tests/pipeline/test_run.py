import json
import shutil
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner

import empdyn
from empdyn.cli import main
from empdyn.pipeline.folder import claimed
from empdyn.pipeline.verification import differences_between
from empdyn.spec.stages import STAGES


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, make):
    analysis = make.project(tmp_path_factory.mktemp("first") / "my project")
    return analysis, empdyn.run(analysis, out=analysis.parent / "out", formats="html")


@pytest.fixture
def done(first_run, tmp_path):
    """A copy, in another place, of a project and its finished report."""
    folder = shutil.copytree(first_run[0].parent, tmp_path / "moved")
    return folder / "analysis.yml", folder / "out"


def visible(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not {".empdyn", "unfinished"} & set(path.parts)}


def append(path, code):
    path.write_text(path.read_text() + code + "\n")


def test_a_run_writes_the_report_its_results_and_its_provenance(first_run):
    analysis, report = first_run
    assert report.ran == STAGES and report.warnings == ()
    page, results = (
        (report.folder / "report.html").read_text(),
        json.loads((report.folder / "results.json").read_text()),
    )
    assert page.index("The law is x[k+1]") < page.index("Stage preprocess</h1>") < page.index("Stage recovery</h1>")
    assert results["provenance"]["sha256"]["data"][:16] in page and f"empdyn {empdyn.__version__}" in page
    assert (results["format_version"], results["kind"], results["diffusion"]) == (1, "map", {})
    assert empdyn.load(report.folder / "results.json").model.constants["a"] == pytest.approx(0.8, abs=0.02)
    assert {path.stem for path in (report.folder / "notebooks").iterdir()} == set(STAGES)
    assert (report.folder / "tables/rows.csv").is_file()
    assert not [path for path, content in visible(report.folder).items() if str(analysis.parent).encode() in content]


def test_a_new_title_runs_no_stage(done):
    analysis, out = done
    assert empdyn.run(analysis, {"title": "Second thoughts"}, out=out, formats="html").ran == ()
    assert "<title>Second thoughts" in (out / "report.html").read_text()


def test_only_what_changed_is_run_again(done, make):
    analysis, out = done

    def rerun(**settings):
        return empdyn.run(analysis, settings, out=out, formats=())

    assert rerun().ran == () and (out / "report.html").exists()
    append(analysis.with_name("discover.py"), "# new prose")
    values = {path: path.stat().st_mtime_ns for path in (out / ".empdyn/values").iterdir()}
    report = rerun(residuals={"level": 0.01})
    assert report.ran == ("discover", "residuals", "output")
    assert values == {path: path.stat().st_mtime_ns for path in (out / ".empdyn/values").iterdir()}
    assert not (out / "report.html").exists() and "Removed report.html" in report.warnings[0]

    make.growth(0.5).to_csv(analysis.with_name("growth.csv"), index=False)
    assert rerun().summary["parameters"]["a"]["estimate"] == pytest.approx(0.5, abs=0.1)


def test_a_stage_that_loads_a_changed_value_is_run_again(project, tmp_path):
    append(project.with_name("explore.py"), 'stage.save("note", 1)')
    append(project.with_name("validate.py"), 'print(stage.get("note"))')
    empdyn.run(project, out=tmp_path / "out", formats=())
    append(project.with_name("explore.py"), 'stage.save("note", 2)')
    assert empdyn.run(project, out=tmp_path / "out", formats=()).ran == ("explore", "validate")


def test_a_failing_stage_gives_one_message_and_spares_the_earlier_report(done):
    analysis, out = done
    before, template = visible(out), analysis.with_name("validate.py")
    original = template.read_text()
    append(template, "1 / 0")
    result = CliRunner().invoke(main, ["run", str(analysis), "--out", str(out), "--to", "html"])
    assert result.exit_code == 1 and "Traceback" not in result.output
    assert "The validate stage failed: validate.py raised ZeroDivisionError" in result.output
    assert visible(out) == before and "ZeroDivisionError" in (out / "unfinished/notebooks/validate.ipynb").read_text()
    template.write_text(original)
    assert empdyn.run(analysis, out=out, formats=()).ran == ("validate",)
    assert not (out / "unfinished").exists()


def test_a_killed_run_resumes(done, tmp_path):
    analysis, out = done
    before, mark = visible(out), tmp_path / "reached"
    pause = f"if not os.path.exists({str(mark)!r}):\n    open({str(mark)!r}, 'w').close()\n    time.sleep(600)"
    append(analysis.with_name("validate.py"), f"import os, time\n{pause}")
    append(analysis.with_name("explore.py"), "# edited")
    command = [sys.executable, "-m", "empdyn", "run", str(analysis), "--out", str(out), "--to", ""]
    with subprocess.Popen(command) as process:
        while not mark.exists():
            assert process.poll() is None
            time.sleep(0.05)
        kernels = psutil.Process(process.pid).children()
        process.kill()
    assert visible(out) == before
    psutil.wait_procs(kernels, timeout=10)
    assert all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in kernels)
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "explore (unchanged)" in log and "discover (unchanged)" in log and "validate\n" in log
    assert "edited" in (out / "notebooks/explore.ipynb").read_text()


def test_a_dead_kernel_gets_a_message(project, tmp_path):
    append(project.with_name("explore.py"), "import os\nos._exit(1)")
    with pytest.raises(empdyn.EmpdynError, match="explore stage failed: Its Python process died"):
        empdyn.run(project, out=tmp_path / "out", formats=())
    assert (tmp_path / "out/notebooks/preprocess.ipynb").is_file()


def test_no_file_of_the_user_is_replaced(done, tmp_path):
    analysis, out = done
    (tmp_path / "report.pdf").write_text("my thesis")
    with pytest.raises(empdyn.EmpdynError, match="report.pdf was not written by empdyn"):
        empdyn.run(analysis, out=tmp_path)
    assert (tmp_path / "report.pdf").read_text() == "my thesis" and not (tmp_path / ".empdyn").exists()

    (out / "tables/rows.csv").write_text("my edits")
    with pytest.raises(empdyn.EmpdynError, match="rows.csv has been changed"):
        empdyn.run(analysis, out=out, formats=())
    assert (out / "tables/rows.csv").read_text() == "my edits"


def test_two_runs_cannot_share_a_folder(done):
    analysis, out = done
    with claimed(out), pytest.raises(empdyn.EmpdynError, match="Another run"):
        empdyn.run(analysis, out=out)


def test_an_unknown_column_is_refused_and_leaves_nothing(project, tmp_path):
    with pytest.raises(empdyn.EmpdynError, match='^No column "tt".*Did you mean "t"'):
        empdyn.run(project, {"time": "tt"}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_stage_runs_alone(done):
    analysis, out = done
    before = visible(out)
    report = empdyn.run(analysis, out=out, formats="html", stage="explore")
    assert report.ran == ("explore",) and before.items() <= visible(out).items()
    page = (out / "stages/explore/explore.html").read_text()
    assert "Stage explore" in page and "Stage preprocess" not in page


def test_verify_tells_whether_the_results_hold(done, make):
    analysis, out = done
    result = CliRunner().invoke(main, ["verify", str(out)])
    assert result.exit_code == 0 and result.stdout == "The results hold.\n"
    make.growth(0.7).to_csv(analysis.with_name("growth.csv"), index=False)
    result = CliRunner().invoke(main, ["verify", str(out)])
    assert result.exit_code == 1 and "`data` has changed" in result.stdout and "is now x[k+1] = 0.6" in result.stdout


@pytest.mark.parametrize(("shift", "differences"), [(0.001, []), (0.1, ["a was"])])
def test_constants_hold_within_a_share_of_their_errors(first_run, shift, differences):
    old = first_run[1].summary
    new = json.loads(json.dumps(old))
    new["parameters"]["a"]["estimate"] += shift * old["parameters"]["a"]["std_error"]
    assert [line[:5] for line in differences_between(old, new)] == differences
