import numpy as np
import pytest
from regression.known_maps import discover, driven, record

from empdyn.discovery.regression.screen import screen
from empdyn.preprocess.prepare import prepare
from empdyn.spec.analysis import Analysis


def screened(data):
    return screen(prepare(data, Analysis()), Analysis())


def test_only_a_step_that_folds_or_flips_reverses():
    shocks = np.random.default_rng(0).normal(size=300)
    assert [screened(data).reverses for data in (record("logistic"), driven(-0.7, shocks), driven(0.7, shocks))] == [
        True,
        True,
        False,
    ]


def test_its_score_is_near_the_full_search():
    data = record("ar2")
    found = screened(data)
    assert found.lags == 1 and found.linear and found.score < found.null_score - 50
    assert found.score == pytest.approx(-2 * discover(data).log_likelihood + 4 * np.log(300), abs=5)


def test_uneven_times_have_no_screen():
    assert screened(record("ar2").assign(t=np.sort(np.random.default_rng(0).random(300)))) is None
