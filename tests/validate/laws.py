"""Models with known laws, for the tests of simulation and validation."""

from empdyn.base.model import Model
from empdyn.base.parser import parse


def law(equations, kind="ode", noise=None, constants=None, **fields):
    variables = {*equations, *(name + "'" for name in equations), "t", *fields.get("inputs", ())}
    laws, noise_laws = (
        {name: parse(text, variables) for name, text in each.items()} for each in (equations, noise or {})
    )
    return Model(kind, laws, constants or {}, noise_laws, **fields)


def lorenz(rho=28.0):
    equations = {"x": "sigma*(y - x)", "y": "x*(rho - z) - y", "z": "x*y - beta*z"}
    ranges = {"x": (-20.0, 20.0), "y": (-27.0, 27.0), "z": (1.0, 48.0)}
    return law(equations, constants={"sigma": 10.0, "rho": rho, "beta": 8 / 3}, ranges=ranges)
