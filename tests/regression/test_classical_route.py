from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from regression.known_maps import codes, coefficients, covers
from scipy.integrate import solve_ivp

import empdyn
from empdyn.base.expression import number, parameter, variable
from empdyn.base.measurement import Measurement
from empdyn.discovery.estimate import refit
from empdyn.discovery.regression.direct import regress
from empdyn.discovery.regression.gls import Gls, bounded_weights, iterate
from empdyn.discovery.regression.table import packed, table_of
from empdyn.spec.regression import GlsSettings

CLASSICAL = {"against": "derivative", "threads": 1}


def predators(noise):
    times = np.arange(200) * 0.1
    path = solve_ivp(
        lambda _, s: [s[0] - 0.5 * s[0] * s[1], -0.75 * s[1] + 0.25 * s[0] * s[1]],
        (0, 20),
        [2, 1],
        t_eval=times,
        rtol=1e-10,
    ).y.T
    return pd.DataFrame(
        path * (1 + noise * np.random.default_rng(0).normal(size=path.shape)), columns=["x", "y"]
    ).assign(t=times)


@pytest.fixture(scope="module")
def forced():
    times, shocks = np.arange(4000) * 0.005, np.random.default_rng(0).normal(size=4000) * 0.005**0.5
    push, path = 3 * np.sin(0.5 * times), np.zeros(4000)
    for k in range(3999):
        path[k + 1] = (
            path[k] + (10 * np.sin(push[k]) - 2.5 * path[k] ** 3) * 0.005 + (0.1 + 0.06 * abs(push[k])) * shocks[k]
        )
    return pd.DataFrame({"t": times, "Z": path, "X": push})


def fit_forced(data, **settings):
    smoothing = {"method": "savitzky_golay", "window": 21, "order": 2}
    return empdyn.fit(
        {"Z": "a*sin(X) - b*Z^3"}, data, inputs=["X"], kind="sde", derivative=smoothing, **CLASSICAL, **settings
    )


@pytest.fixture(scope="module")
def uneven_noise():
    """A given derivative whose error grows a hundredfold over the state's range."""
    random = np.random.default_rng(0)
    x = 1 + 9 * random.random(400)
    return pd.DataFrame({"t": np.arange(400), "x": x, "rate": 2 - 0.5 * x + 0.02 * x**2 * random.normal(size=400)})


def fit_uneven(data, **settings):
    return empdyn.fit({"x": "a - b*x"}, data, derivative_columns={"x": "rate"}, threads=1, **settings)


@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_search_against_an_estimated_derivative(noise):
    result = empdyn.discover(predators(noise), **CLASSICAL)
    assert result.estimator == "derivative" and result.model.kind == "ode"
    assert coefficients(result) == pytest.approx({"x": 1, "x*y": -0.5}, rel=0.04)
    assert coefficients(result, "y") == pytest.approx({"y": -0.75, "x*y": 0.25}, rel=0.04)


def test_a_second_derivative():
    times = np.arange(200) * 0.05
    angle = solve_ivp(
        lambda _, s: [s[1], -9.8 * np.sin(s[0]) - 0.2 * s[1]], (0, 10), [2, 0], t_eval=times, rtol=1e-10
    ).y[0]
    result = empdyn.discover(pd.DataFrame({"t": times, "x": angle}), order=2, **CLASSICAL)
    assert coefficients(result) == pytest.approx({"x'": -0.2, "sin(x)": -9.8}, rel=0.02)


def test_smoothed_white_noise_is_no_law():
    data = pd.DataFrame({"t": np.arange(200), "x": np.random.default_rng(1).normal(size=200)})
    result = empdyn.discover(data, **CLASSICAL)
    assert "nothing_found" in codes(result) and result.model.equations["x"] == 0


def test_a_refit_differentiates_afresh():
    result = empdyn.fit({"x": "a*x - b*x*y", "y": "-c*y + d*x*y"}, predators(0.03), **CLASSICAL)
    assert covers(result, a=1, b=0.5, c=0.75, d=0.25)
    half = refit(result, result.series.take(np.arange(200) < 100), warm=False)
    assert covers(half, a=1, b=0.5) and not np.allclose(half.fitted, result.fitted[:100], rtol=1e-4)


def test_gls_sharpens_a_fit_and_keeps_its_history(uneven_noise):
    result = fit_uneven(uneven_noise)
    gls = Gls.from_tables(result.tables)
    assert result.model.states == ("x",) and covers(result, a=2, b=0.5)
    assert gls.converged and list(gls.history.iteration) == list(gls.scores.iteration) and gls.excluded.empty
    assert max(gls.history.deviance_change.iloc[-1], gls.history.prediction_change.iloc[-1]) < 1e-3
    assert gls.selected_iteration == gls.history.iteration.max() > 0
    assert (gls.comparison.gls_error < gls.comparison.ols_error / 2).all()
    plain = np.polyfit(uneven_noise.x, uneven_noise.rate, 1)
    assert list(gls.comparison.ols) == pytest.approx([plain[1], -plain[0]], abs=1e-4)


def test_gls_obeys_its_limits(uneven_noise):
    result = fit_uneven(uneven_noise, gls={"iterations": 1, "weight_ratio": 10})
    gls = Gls.from_tables(result.tables)
    assert not gls.converged and "limit" in gls.stop_reason and "gls" in codes(result)
    assert gls.history.weight_ratio.max() == pytest.approx(10)
    ordinary = fit_uneven(uneven_noise, gls={"iterations": 0})
    assert list(ordinary.parameters.estimate) == pytest.approx(list(gls.comparison.ols), abs=1e-6)


def level_fits(targets):
    table = table_of(
        [variable("x")], np.ones((len(targets), 1)), targets, np.ones(len(targets)), np.zeros(len(targets), int)
    )
    laws = {"x": parameter("m")}
    return {"x": table}, lambda tables, _: regress(laws, tables, {"x": Measurement()}, packed([laws["x"]], {"m": 1}))


def test_a_settled_deviance_alone_is_not_convergence():
    # The weights swing between two halves that mirror each other: the deviance stays, and the prediction flips.
    targets = np.tile([-1.0, 1.0], 20)
    sizes = lambda fit: {"x": np.where(targets * (fit.means["x"] + 1e-3) > 0, 3.0, 1.0)}  # noqa: E731
    gls, _ = iterate(*level_fits(targets), sizes, GlsSettings(iterations=5))
    assert gls.history.deviance_change.iloc[-1] < 1e-6 and not gls.converged


def test_the_first_iterate_is_chosen_where_its_form_predicts_best():
    tables, solve = level_fits(5 + np.random.default_rng(0).normal(size=40))
    worse = {"x": number(4)}

    def changing(weighted, last):
        return regress(worse, weighted, last.errors, packed([], {})) if last else solve(weighted, last)

    gls, _ = iterate(tables, changing, lambda _: {"x": np.ones(40)}, GlsSettings())
    assert gls.converged and gls.selected_iteration == 0 and gls.scores.score[0] < gls.scores.score[1]


def test_an_iterate_that_fails_in_a_fold_is_excluded_by_name():
    tables, solve = level_fits(np.random.default_rng(0).normal(size=40))

    def spoilt(weighted, last):
        fit = solve(weighted, last)
        return fit if last else replace(fit, constants=replace(fit.constants, values=np.array([np.nan])))

    gls, _ = iterate(tables, spoilt, lambda _: {"x": np.ones(40)}, GlsSettings())
    assert list(gls.excluded.iteration) == [0] and gls.selected_iteration == 1


@given(st.lists(st.floats(1e-9, 1e9) | st.sampled_from([0, np.nan]), min_size=1), st.floats(1, 1e6))
def test_weights_are_bounded_whatever_the_noise(sizes, ratio):
    weights = bounded_weights(np.array(sizes, float), ratio)
    assert weights.mean() == pytest.approx(1) and weights.max() <= weights.min() * ratio * (1 + 1e-9)


@pytest.mark.parametrize(
    ("form", "error"), [("symbolic", 0.005), ("quadratic", 0.016), ("smooth", 0.016), ("constant", 0.07)]
)
def test_quadratic_variation_gives_the_diffusion(forced, form, error):
    model = fit_forced(forced, noise={"form": form}).model
    rows = np.column_stack([forced.Z, forced.t, forced.X])
    found, true = model.noise_program.evaluate(rows, model.values())[:, 0], 0.1 + 0.06 * forced.X.abs()
    assert np.sqrt(np.mean((found - true) ** 2)) < error
    # Without the drift taken off, or with a bare median, this would be far from 1.
    assert np.mean(found**2) / np.mean(true**2) == pytest.approx(1, abs=0.08)


def test_residuals_of_a_smoothed_derivative_lose_the_diffusion(forced):
    diffusion = {"Z": "s + g*abs(X)"}
    assert covers(fit_forced(forced, diffusion=diffusion), s=0.1, g=0.06)
    lossy = fit_forced(forced, diffusion=diffusion, noise={"method": "residuals"})
    assert lossy.parameters.estimate["s"] < 0.05 and "diffusion" in codes(lossy)


@pytest.mark.parametrize(
    ("equations", "settings"),
    [({"x": "a*x"}, {"kind": "map"}), ({"x": "a*lag(x, 1)"}, {"kind": "ode"}), ({"x": "a*z", "z": "-x"}, {})],
)
def test_what_needs_the_observations_is_refused(equations, settings):
    with pytest.raises(empdyn.EmpdynError, match="against: observations"):
        empdyn.fit(equations, predators(0)[["t", "x"]], **CLASSICAL, **settings)
