import numpy as np
import pytest

from empdyn.base.model import Model
from empdyn.base.parser import parse_known


def _path(drift, diffusion, start, rows, step, seed=0, noise=0.0, substeps=50, order=1, correlation=None):
    variables = [*drift, *(state + "'" for state in drift), "t"]
    laws, noise_laws = ({s: parse_known(text, variables) for s, text in each.items()} for each in (drift, diffusion))
    matrix = None if correlation is None else np.array([[1, correlation], [correlation, 1.0]])
    model = Model("sde", laws, {}, noise_laws, order=order, correlation=matrix)
    frame = model.simulate(start, step * np.arange(rows), seed=seed, method="euler", substeps=substeps)[["t", *drift]]
    frame[list(drift)] += noise * np.random.default_rng(seed + 1).standard_normal((rows, len(drift)))
    return frame


@pytest.fixture(scope="session")
def path():
    """Simulate an SDE given as formulas, and measure it with additive noise."""
    return _path


@pytest.fixture(scope="session")
def relaxation():
    """Exact samples of dx = −rate·x dt + 0.5 dW at any times."""

    def sample(times, seed=0, rate=1.0):
        random, values = np.random.default_rng(seed), np.zeros(len(times))
        for row, kept in enumerate(np.exp(-rate * np.diff(times)), 1):
            values[row] = kept * values[row - 1] + 0.5 * np.sqrt((1 - kept**2) / (2 * rate)) * random.standard_normal()
        return values

    return sample
