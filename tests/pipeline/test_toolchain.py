import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from empdyn.toolchain import conda, julia, quarto
from empdyn.toolchain.files import PACKAGE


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


def test_an_installation_compiles_once_with_a_message_and_outside_its_own_folder(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "empdyn", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "_shipped/templates").mkdir(parents=True)
    environment = os.environ | {"EMPDYN_CACHE": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    code = "import numpy; from empdyn.base.signals import locate; locate(numpy.ones(2), 0.0)"

    def compiles():
        done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0
        return b"Compiling" in done.stderr

    assert [compiles(), compiles()] == [True, False]
    assert list((tmp_path / "cache").rglob("*.nbi")) and not list(package.rglob("*.nbi"))
    # An upgrade that changes another file.
    (package / "errors.py").write_text((package / "errors.py").read_text() + "# new")
    assert compiles()


def test_a_compiled_kernel_is_loaded_without_the_compilers_libraries(tmp_path):
    (tmp_path / "own.py").write_text(
        "import sys, numpy\nfrom empdyn.base.arrays import kernel\n"
        "@kernel\ndef spread(values):\n    return values - values.mean()\n"
        "print(spread(numpy.arange(3.0)), 'scipy.linalg' in sys.modules)\n"
    )
    first, second = (subprocess.check_output([sys.executable, "own.py"], cwd=tmp_path, text=True) for _ in range(2))
    assert (first, second) == ("[-1.  0.  1.] True\n", "[-1.  0.  1.] False\n")
