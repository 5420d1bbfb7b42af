"""Published data against their published fits."""

import numpy as np
import pytest
from ode.made_by_scipy import codes, terms
from pytest import approx

import empdyn

PREDATION = {"Hare": "a*Hare - b*Hare*Lynx", "Lynx": "-g*Lynx + d*Hare*Lynx"}


def test_lynx_and_hare_give_a_short_law(shared_data):
    result = empdyn.discover(shared_data / "hudson-bay-lynx-hare.csv")
    assert all(len(terms(result, state)) <= 3 for state in PREDATION)
    values = result.series.values
    assert (1 - ((result.fitted - values) ** 2).mean(axis=0) / values.var(axis=0) > 0.8).all()
    forms = [{state: set(terms(each, state)) for state in PREDATION} for each in (result, *result.rivals)]
    assert {"Hare": {"Hare", "Hare*Lynx"}, "Lynx": {"Lynx", "Hare*Lynx"}} in forms


def test_lotka_volterra_rates_for_lynx_and_hare(shared_data):
    result = empdyn.fit(PREDATION, shared_data / "hudson-bay-lynx-hare.csv", errors="log")
    assert list(result.parameters.estimate) == approx([0.55, 0.028, 0.80, 0.024], rel=0.05)


def test_an_epidemic_with_unobserved_states(shared_data):
    path = shared_data / "british_boarding_school.txt"
    time, ill = empdyn.read(path).columns[:2]
    equations = {"S": "-beta*S*I/763", "I": "beta*S*I/763 - gamma*I", "R": "gamma*I"}
    known = {"initial": {"S": 762, "I": 1, "R": 0}, "initial_time": 0}
    result = empdyn.fit(equations, path, time=time, rename={ill: "I"}, errors="additive", **known)
    assert list(result.parameters.estimate) == approx([1.66, 0.455], rel=0.03)
    assert result.fitted.sum(axis=1) == approx(763, rel=1e-4)


def test_competing_paramecia(shared_data):
    equations = {"c": "c*(r1 - a11*c - a12*a)", "a": "a*(r2 - a21*c - a22*a)"}
    result = empdyn.fit(
        equations,
        shared_data / "gause_1934_science_f02_03.csv",
        time="Day",
        where={"Treatment": "Mixture"},
        rename={"Volume_Species1": "c", "Volume_Species2": "a"},
        errors="additive",
    )
    published = np.array([1.735, 0.007675, 0.010787, 0.810, 0.001688, 0.005377])
    assert (np.abs(result.parameters.estimate - published) < result.parameters.std_error).all()
    assert result.parameters.lower["a21"] < 0


def test_newtons_law_misfits_cooling_water(shared_data):
    result = empdyn.fit({"temp": "-k*(temp - room)"}, shared_data / "CoolingWater.csv", errors="additive")
    assert list(result.parameters.estimate) == approx([0.02096, 27.0], rel=0.01)
    assert "misfit" in codes(result)


def test_blowflies_have_a_delay_of_two_weeks(shared_data):
    law = {"count": "P*lag(count, tau)*exp(-lag(count, tau)/N0) - delta*count"}
    result = empdyn.fit(law, shared_data / "blowflies.csv", where={"set": 4}, time="day")
    assert result.model.kind == "ode"
    assert result.parameters.estimate["tau"] == approx(14, abs=2)
    assert (result.parameters.estimate > 0).all()


@pytest.mark.parametrize(
    ("name", "settings"), [("british_boarding_school.txt", {}), ("blowflies.csv", {"where": {"set": 4}, "time": "day"})]
)
def test_one_state_that_rises_and_falls_is_not_the_whole_system(shared_data, name, settings):
    assert codes(empdyn.discover(shared_data / name, **settings)) & {"missing_state", "memory"}
