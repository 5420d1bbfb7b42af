import pytest
from click.testing import CliRunner

from empdyn.recovery.commands import recovery


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `empdyn recovery` in an empty folder, and returns what it printed. A user's error is raised."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(recovery, list(map(str, arguments)), catch_exceptions=False).output
