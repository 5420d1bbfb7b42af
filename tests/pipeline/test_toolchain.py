from concurrent.futures import ThreadPoolExecutor

import pytest

from empdyn.toolchain import conda, julia, quarto


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """An empty cache folder, and a list of the downloads that are asked for."""
    asked = []

    def link(name, packages, prefix):
        asked.append(list(prefix.glob("*")))
        prefix.mkdir()
        (prefix / "part").touch()
        if packages == ["interrupted"] and len(asked) == 1:
            raise KeyboardInterrupt

    monkeypatch.setenv("EMPDYN_CACHE", str(tmp_path))
    monkeypatch.setattr(conda, "_link", link)
    return asked


def test_two_runs_at_once_install_once(downloads):
    with ThreadPoolExecutor(4) as pool:
        prefixes = set(pool.map(lambda _: conda.install("tool", ["a"]), range(4)))
    assert len(downloads) == len(prefixes) == 1


def test_an_interrupted_installation_starts_again_from_nothing(downloads):
    with pytest.raises(KeyboardInterrupt):
        conda.install("tool", ["interrupted"])
    assert conda.installed("tool", ["interrupted"]) is None
    assert conda.install("tool", ["interrupted"]) and downloads == [[], []]


def test_a_missing_pysr_names_the_command(downloads, monkeypatch):
    monkeypatch.setattr(julia, "find_spec", lambda name: None)
    with pytest.raises(conda.ToolError, match="empdyn setup julia"):
        julia.find()
    assert downloads == []


def test_a_failure_of_quarto_is_one_message(tmp_path):
    with pytest.raises(conda.ToolError, match="Quarto failed") as failure:
        quarto.quarto(["render", "absent.qmd"], tmp_path)
    assert "Stack trace" not in str(failure.value)
