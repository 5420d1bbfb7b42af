import empdyn
from empdyn.spec.stages import STAGES


def test_each_shipped_template_runs_on_a_fresh_kernel(project, tmp_path):
    """On a shared kernel, a template could lean on what an earlier one imported."""
    settings, out = {"templates": None, "appendix": 2}, tmp_path / "out"
    for stage in STAGES:
        assert empdyn.run(project, settings, out=out, formats=(), stage=stage).ran == (stage,)
    report = empdyn.run(project, settings | {"title": "Growth"}, out=out, formats=())
    assert report.ran == () and (out / "figures/fit.svg").is_file()
    assert empdyn.load(out).model.constants["a"] == report.summary["parameters"]["a"]["estimate"]
