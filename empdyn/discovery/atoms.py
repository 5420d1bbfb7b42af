"""The functions that the term library offers, with their inner constants on grids that follow the data's scale."""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, permutations, product

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import ONE, Node, call, map_leaves, number, parameter, power
from empdyn.base.parser import Operator
from empdyn.discovery.terms import constants_of


def _k(value: float) -> Node:
    return parameter(value=value)


def _over(denominator: Node) -> Node:
    return call("div", ONE, denominator)


def _scaled(factor: float, leaf: Node) -> Node:
    return call("mul", _k(factor), leaf)


def could_be_radians(values: Floats) -> bool:
    """Whether sin and cos of the bare values would be neither a straight line nor a scramble."""
    steps = np.diff(values)
    # An angle that passes many turns does so by rotating, mostly one way.
    turning = np.ptp(values) < 15 or abs(np.sign(steps).mean()) > 0.5
    return bool(np.ptp(values) > 0.3 and turning and np.median(np.abs(steps)) < 1 and np.abs(values).max() < 1e3)


def is_positive(values: Floats) -> bool:
    """Whether the values are those of an amount, allowing for a smoother's undershoot near zero."""
    return bool(values.min() >= -0.02 * values.max())


def saturations(leaf: Node, values: Floats) -> Iterator[Node]:
    """Denominators, which a law multiplies by up to three variables."""
    top = np.abs(values).max()
    if is_positive(values):
        yield from (_over(call("add", _k(k), leaf)) for k in top * np.geomspace(0.02, 2.5, 9))
    yield from (_over(call("add", _k(k * k), power(leaf, 2))) for k in top * np.geomspace(0.04, 1.6, 8))


def functions(leaf: Node, values: Floats) -> Iterator[Node]:
    """Functions of one variable."""
    low, high = values.min(), values.max()
    span, top = high - low, max(-low, high)
    if could_be_radians(values):
        yield from trigonometry(leaf)
    yield from (call("sin", _scaled(k / top, leaf)) for k in (2, 3, 4.5, 6, 8))
    rates = [sign * k / span for sign in (1, -1) for k in (0.3, 0.8, 1.5, 2.5, 4, 6.5, 11)]
    yield from (call("exp", _scaled(rate, leaf)) for rate in rates if abs(rate) * top < 60)
    if low < 0 < high and not is_positive(values):
        yield call("abs", leaf)
        yield from (call("tanh", _scaled(k / top, leaf)) for k in (0.6, 1.2, 2.5, 5, 15))
    if low > 0 or high < 0:
        yield _over(leaf)
        yield _over(power(leaf, 2))
    if low > 0:
        # A logarithm's zero is often a level at which the record comes to rest, and so at an end of its range.
        zeros = np.unique([*np.geomspace(low / 4, high * 4, 7), 0.8 * low, low, high, 1.25 * high])
        yield from (call("log", _scaled(1 / k, leaf)) for k in zeros)
    if low >= 0:
        yield call("sqrt", leaf)
        yield from (call("pow", leaf, _k(k)) for k in (0.3, 0.65, 0.8, 1.25, 1.5, 1.75, 2.5))
    for steepness in (number(3), number(4), _k(1.5), _k(2.4), _k(6)) if low >= 0 else ():
        for middle in top * np.geomspace(0.08, 1.2, 7):
            rising = call("pow", call("div", leaf, _k(middle)), steepness)
            yield _over(call("add", ONE, rising))
            yield call("div", rising, call("add", ONE, rising))
    for slope in (3, -3, 7, -7, 16, -16):
        for middle in low + span * np.array([0.1, 0.3, 0.5, 0.7, 0.9]):
            yield _over(call("add", ONE, call("exp", _scaled(slope / span, call("sub", leaf, _k(middle))))))


def trigonometry(leaf: Node) -> Iterator[Node]:
    """The monomials of first and second degree in the sine and the cosine."""
    waves = call("cos", leaf), call("sin", leaf)
    yield from waves
    yield from (call("mul", *pair) for pair in combinations_with_replacement(waves, 2))


def couplings(leaves: Sequence[Node], radians: Sequence[bool]) -> Iterator[Node]:
    """Functions of two angles: of their difference, and monomials up to the third degree in their waves."""
    for (i, first), (j, second) in combinations(enumerate(leaves), 2):
        if radians[i] and radians[j]:
            yield from (call(name, call("sub", first, second)) for name in ("sin", "cos"))
            pairs = product(enumerate(trigonometry(first)), enumerate(trigonometry(second)))
            yield from (call("mul", a, b) for (m, a), (n, b) in pairs if min(m, n) < 2)


def ratios(leaves: Sequence[Node], rows: Floats) -> Iterator[Node]:
    """Denominators in two amounts, as in frequency-dependent transmission and ratio-dependent predation."""
    for (i, first), (j, second) in combinations(enumerate(leaves), 2):
        if rows[:, i].min() > 0 and rows[:, j].min() > 0:
            balance = rows[:, i].mean() / rows[:, j].mean()
            yield from (_over(call("add", first, _scaled(k * balance, second))) for k in (0.2, 0.45, 1, 2.2, 5))


def quotients(leaves: Sequence[Node], rows: Floats, radians: Sequence[bool]) -> Iterator[tuple[list[Node], Node]]:
    """Numerators, and the reciprocal that each multiplies, as polar and spherical coordinates give rise to."""
    waves = {i: [call(name, leaf) for name in ("sin", "cos")] for i, leaf in enumerate(leaves) if radians[i]}
    for i, (leaf, values) in enumerate(zip(leaves, rows.T, strict=True)):
        others = [*leaves[:i], *leaves[i + 1 :]]
        turning = [wave for j, pair in waves.items() if j != i for wave in pair]
        if values.min() > 0 or values.max() < 0:
            products = [call("mul", *pair) for pair in combinations_with_replacement(others, 2)]
            yield [*others, *products, *turning], _over(leaf)
            yield others, _over(power(leaf, 2))
        for (wave, partner), function in zip(permutations(waves.get(i, ()), 2), (np.sin, np.cos), strict=False):
            if np.ptp(np.sign(function(values))) == 0:
                yield [ONE, *others, *turning], call("mul", partner, _over(wave))


def applications(operator: Operator, leaves: Sequence[Node], rows: Floats) -> Iterator[Node]:
    """A user's operator on every choice of variables, with its constants tried at 1 and on the variables' scale."""
    for choice in product(range(len(leaves)), repeat=len(operator.arguments)):
        node = operator.applied(*(leaves[i] for i in choice))
        unknown, top = constants_of(node), np.abs(rows[:, choice[0]]).max()
        grid = (1.0, top / 8, top / 2, top**2 / 8, 2 / top) if len(unknown) < 4 else (1.0,)
        for values in product(grid, repeat=len(unknown)):
            # A slight offset keeps two constants of equal value apart.
            given = {
                leaf: _k(value * (1 + 1e-9 * n)) for n, (leaf, value) in enumerate(zip(unknown, values, strict=True))
            }
            yield map_leaves(node, lambda leaf: given.get(leaf, leaf))  # noqa: B023
