import numpy as np
import pandas as pd
import pytest
from scipy.integrate import odeint
from scipy.signal import lfilter

from empdyn import EmpdynError, explore_rates


def record(rates, start, duration, noise=0.01, seed=0, rows=200):
    t = np.linspace(0, duration, rows)
    path = odeint(lambda state, _: rates(*state), start, t)
    path += noise * path.std(axis=0) * np.random.default_rng(seed).standard_normal(path.shape)
    return pd.DataFrame(path, columns=["x", "y"][: len(start)]).assign(t=t)


def predation(x, y):
    return x - 0.5 * x * y, -0.75 * y + 0.25 * x * y


def test_a_linear_relation_is_called_linear():
    found = [explore_rates(record(lambda x: 1 - 0.5 * x, [6], 6, 0.05, seed, 100)).relations[0] for seed in range(40)]
    assert sum(relation.form == "linear" for relation in found) >= 38
    np.testing.assert_allclose(np.median([each.coefficients[:2] for each in found], axis=0), [1, -0.5], rtol=0.05)


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_parabola_has_its_coefficients_range_and_turn(noise):
    found = explore_rates(record(lambda x: x * (1 - x / 50), [1], 9, noise))
    (relation,) = found.relations
    assert relation.form == "quadratic" and relation.saturation is None
    np.testing.assert_allclose(relation.coefficients[1:], [1, -0.02], rtol=0.05)
    assert relation.turning_points == pytest.approx([25], rel=0.03) and found.table.turns[0]
    assert (relation.lower, relation.upper) == pytest.approx((1, 49.7), abs=0.5)
    assert relation.scores.form.tolist() == ["none", "linear", "quadratic", "cubic"]
    assert relation.scores.r_squared[2] > 0.95 > relation.scores.r_squared[1]


def test_a_parabola_that_turns_beyond_the_data_does_not_turn():
    (relation,) = explore_rates(record(lambda x: x * (1 - x / 50), [1], 3.4, 0.002)).relations
    assert relation.form == "quadratic" and not relation.turning_points


@pytest.mark.parametrize("noise", [0, 0.005])
def test_saturation_is_hinted(noise):
    assert "Michaelis" in explore_rates(record(lambda x: -2 * x / (0.5 + x), [3], 3, noise)).relations[0].saturation


def test_an_interaction_is_found_and_not_mistaken_for_curvature():
    found = explore_rates(record(predation, [2, 1], 20))
    assert set(found.table.form) == {"linear"} and found.interactions.significant.all()
    np.testing.assert_allclose(found.interactions.coefficient, [-0.5, 0.25], rtol=0.05)
    surface = found.surfaces[0]
    truth = predation(*np.meshgrid(surface.x, surface.y))[0]
    assert np.nanmedian(np.abs(surface.z - truth)) < 0.2 * truth.std()


def test_all_interactions_are_kept_and_corrected():
    table = record(lambda x, y: (y, -x - 0.2 * y), [2, 0], 20)
    tests = explore_rates(table.assign(u=np.sin(0.37 * table.t)), inputs="u").interactions
    assert len(tests) == 6 and not tests.significant.any()
    least = tests.loc[tests.p_value.idxmin()]
    assert least.adjusted_p_value == pytest.approx(min(6 * least.p_value, 1))


def test_the_drift_of_a_rough_path_is_not_smoothed_away():
    path = lfilter([1], [1, -0.9], np.random.default_rng(0).standard_normal(3000))
    found = explore_rates(pd.DataFrame({"x": path}), step=0.1)
    assert found.findings[0].code == "rough" and found.relations[0].form == "linear"
    assert found.relations[0].coefficients[1] == pytest.approx(-1, rel=0.2)


def test_a_second_order_law_is_explored_in_position_and_velocity():
    table = record(lambda x, y: (y, -4 * x - 0.5 * y), [2, 0], 10, 0.001).drop(columns="y")
    slopes = {each.predictor: each.coefficients[1] for each in explore_rates(table, order=2).relations}
    assert slopes == pytest.approx({"x": -4, "x'": -0.5}, rel=0.05)


def test_forms_do_not_depend_on_units_or_on_joins():
    table = record(predation, [2, 1], 20)
    rescaled = table.assign(x=1e6 * table.x, y=1e-3 * table.y, t=1.7e9 + 3600 * table.t)
    runs = pd.concat([table.assign(run=1), record(predation, [4, 3], 5, rows=40).assign(run=2)])
    assert (
        explore_rates(rescaled).table.form.tolist()
        == explore_rates(runs, group="run").table.form.tolist()
        == ["linear"] * 4
    )


@pytest.mark.parametrize("rows", [5, 6, 10])
def test_a_short_record_is_explored_without_a_claim_of_curvature(rows):
    found = explore_rates(record(lambda x, y: (-x, x - 0.3 * y), [2, 0], 3, 0.05, rows=rows))
    assert len(found.relations) >= 2 and set(found.table.form) <= {"none", "linear"}


def test_predictors_and_hypotheses_come_from_the_settings():
    table = record(predation, [2, 1], 20)
    found = explore_rates(table, explore={"predictors": ["y", "t"], "hypotheses": "Prey grow freely."})
    assert set(found.table.predictor) == {"y", "t"} and found.hypotheses == ("Prey grow freely.",)
    with pytest.raises(EmpdynError, match='Did you mean "y"'):
        explore_rates(table, explore={"predictors": "yy"})
