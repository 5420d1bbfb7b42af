import cvxpy
import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_smoothing_spline
from scipy.signal import savgol_filter

from empdyn import EmpdynError, compare_derivatives, diagnose_sampling, differentiate
from empdyn.preprocess import tvr
from empdyn.preprocess.derivatives import of_series
from empdyn.preprocess.prepare import prepare
from empdyn.preprocess.survey import survey
from empdyn.recovery.benchmarks.tvr import dense_tvr
from empdyn.spec.analysis import analysis_from

T = np.linspace(0, 4 * np.pi, 200, endpoint=False)
UNEVEN = np.sort(np.random.default_rng(1).uniform(0, 4 * np.pi, 200))
NOISE = 0.02 * np.random.default_rng(0).standard_normal(200)
SMOOTHERS = ["auto", "spline", "tvr", "savitzky_golay", "spectral", "sinusoids", "gaussian_process"]


def rmse(estimate, truth):
    return np.sqrt(np.nanmean((estimate - truth) ** 2))


def series_of(table, **settings):
    analysis = analysis_from(settings)
    return prepare(pd.DataFrame(table), analysis), analysis


@pytest.mark.parametrize("method", SMOOTHERS)
def test_each_smoother_finds_the_slope_and_the_noise_in_any_units(method):
    result = differentiate(np.sin(T) + NOISE, T, method)
    assert rmse(result.derivative, np.cos(T)) < 0.05
    assert result.noise == pytest.approx(0.02, rel=0.2) and not result.findings
    rescaled = differentiate(1e-6 * (5 + np.sin(T) + NOISE), 1.7e9 + 3600 * T, method)
    np.testing.assert_allclose(3600e6 * rescaled.derivative, result.derivative, atol=1e-3)


@pytest.mark.parametrize("method", ["auto", "spline", "tvr", "sinusoids", "gaussian_process"])
def test_uneven_times_work(method):
    assert rmse(differentiate(np.sin(UNEVEN) + NOISE, UNEVEN, method).derivative, np.cos(UNEVEN)) < 0.04


@pytest.mark.parametrize("method", ["savitzky_golay", "spectral"])
def test_uneven_times_are_refused_by_name_but_missing_cells_are_not(method):
    with pytest.raises(EmpdynError, match=f"{method} needs evenly spaced"):
        differentiate(np.sin(UNEVEN), UNEVEN, method)
    values = np.where(np.arange(200) % 9 == 4, np.nan, np.sin(T))
    slope = differentiate(values, T, method).derivative
    assert (np.isnan(slope) == np.isnan(values)).all() and rmse(slope, np.cos(T)) < 1e-4


@pytest.mark.parametrize("method", [*SMOOTHERS, "finite_difference"])
def test_a_constant_has_no_slope(method):
    np.testing.assert_allclose(differentiate(np.full(50, 3.0), 0.1, method).derivative, 0, atol=1e-8)


@pytest.mark.parametrize("rows", [2, 3, 4, 5, 8])
def test_a_few_rows_on_a_line(rows):
    np.testing.assert_allclose(differentiate(2.0 * np.arange(rows), 0.5).derivative, 4, rtol=1e-6)


@pytest.mark.parametrize("order", [1, 2, 4, 6])
def test_finite_differences_converge_at_their_order(order):
    errors = []
    for rows in (20, 40):
        t = np.linspace(0, 1, rows + 1) + 0.3 * np.linspace(0, 1, rows + 1) ** 2
        errors.append(
            np.abs(differentiate(np.exp(t), t, "finite_difference", order=order).derivative - np.exp(t)).max()
        )
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.3)


def test_the_spline_and_the_filter_agree_with_scipy():
    values, step = np.sin(UNEVEN) + NOISE, np.median(np.diff(UNEVEN))
    reference = make_smoothing_spline(UNEVEN, values, lam=30 * step**3)
    np.testing.assert_allclose(
        differentiate(values, UNEVEN, "spline", penalty=30).derivative, reference(UNEVEN, 1), atol=1e-5
    )
    filtered = differentiate(values, T, "savitzky_golay", window=21, order=4).derivative
    np.testing.assert_allclose(filtered, savgol_filter(values, 21, 4, deriv=1, delta=T[1]), atol=1e-9)


@pytest.mark.parametrize("times", [T, UNEVEN])
def test_banded_tvr_agrees_with_the_dense_statement(times):
    values = np.abs(times - 6) + NOISE
    result = differentiate(values, times, "tvr", penalty=0.3)
    assert (result.solver, result.status) == ("clarabel", "optimal")
    np.testing.assert_allclose(result.smoothed, dense_tvr(values, times, 0.3), atol=1e-4)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_tvr_keeps_a_polynomial_of_its_order_with_no_shift(order):
    result = differentiate(UNEVEN**order, UNEVEN, "tvr", penalty=100, order=order)
    np.testing.assert_allclose(result.derivative, order * UNEVEN ** (order - 1), atol=1e-3)


def test_tvr_is_not_pinned_to_the_first_value():
    values = T + NOISE + (T == 0)
    assert abs(differentiate(values, T, "tvr", penalty=5).smoothed[0]) < 0.1


def test_tvr_holds_rows_out_and_reports_each_solve():
    result = differentiate(np.abs(T - 6) + NOISE, T, "tvr")
    best = result.trials.loc[result.trials.score.idxmin()]
    assert result.settings == {"order": 1, "penalty": best.penalty}
    # Rows that the solver had seen would score below the noise.
    assert 0.95 * NOISE.std() < best.score < 1.15 * NOISE.std()
    assert set(result.trials.status) == {"optimal"}


@pytest.mark.parametrize(("broken", "used"), [(["CLARABEL"], "scs"), (["CLARABEL", "SCS"], "osqp")])
def test_tvr_falls_back_through_the_solvers(monkeypatch, broken, used):
    values, solve = np.abs(T[::4] - 6) + NOISE[::4], cvxpy.Problem.solve
    expected = differentiate(values, T[::4], "tvr", penalty=0.1).derivative

    def failing(problem, solver, **options):
        if solver in broken:
            raise cvxpy.SolverError
        return solve(problem, solver, **options)

    monkeypatch.setattr(cvxpy.Problem, "solve", failing)
    result = differentiate(values, T[::4], "tvr", penalty=0.1)
    assert result.solver == used
    np.testing.assert_allclose(result.derivative, expected, atol=1e-3)
    with pytest.raises(EmpdynError, match="clarabel failed"):
        differentiate(values, T[::4], "tvr", penalty=0.1, solvers=["clarabel"])


def test_tvr_in_windows_agrees_with_one_solve(monkeypatch):
    whole = differentiate(np.sin(T) + NOISE, T, "tvr", penalty=0.05).smoothed
    monkeypatch.setattr(tvr, "_WINDOW", 70)
    monkeypatch.setattr(tvr, "_OVERLAP", 40)
    np.testing.assert_allclose(differentiate(np.sin(T) + NOISE, T, "tvr", penalty=0.05).smoothed, whole, atol=1e-4)


def test_spectral_is_exact_on_whole_periods_and_warns_otherwise():
    for times in (T, np.linspace(0, 4 * np.pi, 201)):
        result = differentiate(np.sin(times) + np.cos(3 * times), times, "spectral")
        assert rmse(result.derivative, np.cos(times) - 3 * np.sin(3 * times)) < 1e-9 and not result.findings
    for values in (T, np.sin(1.1 * T) + NOISE, np.sin(0.25 * T)):
        assert [finding.code for finding in differentiate(values, T, "spectral").findings] == ["gibbs"]


@pytest.mark.parametrize(
    ("values", "method", "words"),
    [
        (np.abs(T - 6), "tvr", "kinks"),
        (np.sin(1.3 * T) + T / 5, "sinusoids", "wave"),
        (T**2 / 20, "spline", "smooth"),
        (np.sin(T + T**2 / 20), "gaussian_process", "one time scale"),
    ],
)
def test_auto_suits_the_method_to_the_signal_and_says_why(values, method, words):
    result = differentiate(values + NOISE, T)
    assert result.method == method and words in result.reason


@pytest.mark.parametrize("period", [20, 8_000])
def test_a_long_record_is_tuned_at_the_scale_of_its_motion(period):
    t = 2 * np.pi * np.arange(30_000) / period
    values = np.sin(t) + 0.05 * np.random.default_rng(0).standard_normal(len(t))
    assert rmse(differentiate(values, t, "spline").derivative, np.cos(t)) < 0.05


def test_times_may_be_unsorted_or_dates():
    order = np.random.default_rng(0).permutation(200)
    assert rmse(differentiate(np.sin(T)[order], T[order]).derivative, np.cos(T)[order]) < 1e-6
    result = differentiate(3.0 * np.arange(10), pd.date_range("2024-01-01", periods=10, freq="2D"))
    assert rmse(result.derivative, 1.5) < 1e-6 and "per day" in result.findings[0].message


@pytest.mark.parametrize(
    ("values", "times", "options", "words"),
    [
        (T, T, {"method": "splin"}, 'Did you mean "spline"'),
        (T, T, {"method": "tvr", "penalti": 1}, "penalty"),
        (T, T, {"method": "tvr", "window": 5}, "needs the method savitzky_golay"),
        (T, T, {"method": "savitzky_golay", "window": 6}, "odd"),
        (T, T, {"method": "tvr", "order": 4}, "1, 2 or 3"),
        (T, T[1:], {}, "200 `values`"),
        (T, T.round(), {}, "repeated"),
        ([1, np.inf, 2], 1, {}, "position 1"),
        ([1], [0], {}, "two values"),
        (["a", "b"], 1, {}, "numbers"),
        (np.sin(np.arange(3000) / 2), 1, {"method": "gaussian_process"}, "too many turns"),
        ([1, 2, 4], 1, {"method": "tvr"}, "needs 6 values"),
    ],
)
def test_refusals_name_the_cause(values, times, options, words):
    with pytest.raises(EmpdynError, match=words):
        differentiate(values, times, **options)


def test_nothing_is_differenced_across_a_join():
    table = {"t": [*T, *T[:50]], "x": [*np.sin(T), *(100 + T[:50] ** 2)], "run": [1] * 200 + [2] * 50}
    found = of_series(*series_of(table, group="run", order=2, derivative="spline"))
    np.testing.assert_allclose(found.derivative[:, 0], [*np.cos(T), *(2 * T[:50])], atol=1e-4)
    np.testing.assert_allclose(found.second[:, 0], [*-np.sin(T), *[2] * 50], atol=1e-3)


def test_a_run_too_short_for_the_method_is_reported():
    table = {"t": [*T, 0, 1, 2], "x": [*np.sin(T), 0, 1, 4], "run": [1] * 200 + [2] * 3}
    found = of_series(*series_of(table, group="run", derivative={"method": "savitzky_golay", "window": 9}))
    assert np.isnan(found.derivative).sum() == 3 and 'run "2"' in found.findings[0].message


def test_a_row_of_little_weight_has_little_say():
    table = {"t": T, "x": np.sin(T) + NOISE + 3 * (np.arange(200) == 90), "w": np.where(np.arange(200) == 90, 1e-6, 1)}
    assert rmse(of_series(*series_of(table, weights="w", derivative="spline")).derivative[:, 0], np.cos(T)) < 0.03


def test_the_comparison_keeps_refusals_and_recommends():
    found = compare_derivatives(np.abs(UNEVEN % 6 - 3) + NOISE, UNEVEN, ["spline", "spectral", "finite_difference"])
    table = found.table.set_index("method")
    assert found.recommended == "tvr" == table.score.idxmin()
    assert "evenly spaced" in table.note["spectral"] and table.roughness["finite_difference"] > 10


def test_the_survey_uses_the_chosen_method_with_its_options():
    found = survey(*series_of({"t": T, "x": np.sin(T) + NOISE}, derivative={"method": "tvr", "penalty": 0.2}))
    np.testing.assert_array_equal(found.comparisons["x"].results["tvr"].derivative, found.derivatives.derivative[:, 0])
    assert found.columns.set_index("column").loc["x", "count"] == 200


def test_sampling_finds_gaps_periods_and_rates():
    t = np.delete(np.arange(3000.0), range(100, 130))
    walk = np.random.default_rng(0).standard_normal(len(t)).cumsum()
    table = {"t": t, "slow": np.sin(t / 150), "right": np.sin(t / 4), "fast": np.sin(1.5 * t), "walk": walk}
    found = diagnose_sampling(table)
    assert found.regular and found.gaps[["start", "end"]].to_numpy().tolist() == [[99, 130]]
    assert found.states.verdict[:3].tolist() == ["oversampled", "adequate", "undersampled"]
    np.testing.assert_allclose(found.states.period, 2 * np.pi * np.array([150, 4, 1 / 1.5, np.nan]), rtol=0.05)
    geometric = diagnose_sampling({"t": (t := np.geomspace(0.01, 10, 25)), "x": np.exp(-t)})
    assert not geometric.regular and geometric.gaps.empty
