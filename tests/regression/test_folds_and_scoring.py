import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

import empdyn
from empdyn.base.folds import blocked, rolling
from empdyn.discovery.scoring import Evaluation, covariance, minimize


@given(st.lists(st.integers(1, 60), min_size=1, max_size=4).filter(lambda runs: sum(runs) >= 5), st.integers(2, 5))
def test_blocks_test_every_row_once(lengths, count):
    folds = blocked(np.cumsum([0, *lengths]), count)
    assert (sum(fold.test.astype(int) for fold in folds) == 1).all()
    assert all((fold.train == ~fold.test).all() and fold.test.any() for fold in folds)


def test_a_gap_surrounds_a_block():
    fold = blocked(np.array([0, 30]), 3, gap=2)[1]
    assert list(np.flatnonzero(~fold.train)) == list(range(8, 22))


def test_rolling_folds_tile_the_end_and_train_on_the_past():
    folds = rolling(np.array([0, 50]), 3, horizon=5, window=10, gap=1)
    assert [np.flatnonzero(fold.test)[0] for fold in folds] == [35, 40, 45]
    assert list(np.flatnonzero(folds[0].train)) == list(range(24, 34))
    with pytest.raises(empdyn.EmpdynError, match="need 62 rows"):
        rolling(np.array([0, 50]), 3, horizon=20)


def least_squares(design, target):
    def objective(values):
        misses = target - design @ values
        return Evaluation(misses @ misses, lambda: [(design, misses)])

    return objective


@given(st.integers(0, 1000))
def test_bounded_scoring_agrees_with_scipy(seed):
    random = np.random.default_rng(seed)
    design, target = random.normal(size=(30, 4)) @ random.normal(size=(4, 4)), 3 * random.normal(size=30)
    low, high = np.array([0, 0, -np.inf, -0.1]), np.array([np.inf, 0.5, 0, 0.1])
    found = minimize(least_squares(design, target), np.zeros(4), low, high)
    assert found.evaluation.deviance == pytest.approx(
        2 * lsq_linear(design, target, (low, high), "bvls").cost, abs=0.01
    )


def test_the_covariance_widens_for_correlated_errors():
    ones = np.ones((4000, 1))
    errors = np.repeat(np.random.default_rng(0).normal(size=400), 10)
    evaluation = least_squares(ones, errors)(np.array([errors.mean()]))
    assert covariance(evaluation, np.array([True]))[0] == pytest.approx(1 / 4000, rel=0.1)
    assert covariance(evaluation, np.array([True]), batch=40)[0] == pytest.approx(1 / 400, rel=0.3)
