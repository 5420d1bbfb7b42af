"""The eigenvalues of a fixed point, with or without lags, and what they say about it."""

import numpy as np
from numpy.typing import NDArray

from empdyn.base.arrays import Floats
from empdyn.base.past import delays_of
from empdyn.spec.validation import Stability
from empdyn.validate.system import System

Complexes = NDArray[np.complex128]
CONTINUUM = "one of a continuum"
_NODES = 16


def spectrum(system: System, point: Floats, settings: Floats) -> Complexes:
    """The eigenvalues at a fixed point (a map's multipliers), the fastest-growing first."""
    model, count = system.model, len(system.scale)
    state, least = system.states(point[None]), 1e-14 * system.scale
    # A root or a logarithm has no slope at zero itself, but one just above it.
    state = np.where(np.abs(state) < least, least, state)
    slopes = np.nan_to_num(system.slopes(state, settings)[1][0], posinf=0.0, neginf=0.0)
    matrix = system.reduced(slopes[:, :count])
    delayed = []
    if system.lag_sources:
        delays = delays_of(model, settings[1 + len(model.inputs) :])[0]
        for lag, source in enumerate(system.lag_sources):
            if source < count:
                block = np.outer(slopes[:, len(model.program.variables) + lag], np.eye(count)[source])
                delayed.append((max(float(delays[lag]), 0.0), system.reduced(block)))
    if any(delay > 0 for delay, _ in delayed):
        matrix = (_companion if model.kind == "map" else _collocation)(matrix, delayed)
    else:
        matrix = matrix + sum(block for _, block in delayed)
    values = np.linalg.eigvals(matrix).astype(complex)
    return values[np.lexsort((-values.imag, -growth(system, values)))]


def growth(system: System, eigenvalues: Complexes) -> Floats:
    """Positive for the directions that grow."""
    return np.abs(eigenvalues) - 1 if system.model.kind == "map" else eigenvalues.real


def growing(system: System, eigenvalues: Complexes) -> int:
    """The number of directions that grow by more than rounding can explain."""
    return int((growth(system, eigenvalues) > 1e-11 * np.abs(eigenvalues).max()).sum())


def classify(system: System, point: Floats, settings: Floats, eigenvalues: Complexes) -> tuple[Stability, str]:
    """The stability of a fixed point, and its usual name."""
    rates, size = growth(system, eigenvalues), len(point)
    flat = np.abs(rates) <= 1e-9 * np.abs(eigenvalues).max()
    degenerate = False
    if np.abs(rates).min() < 1e-5 * system.pace:
        jacobian = np.nan_to_num(system.linearized(point[None], settings)[1][0], posinf=0.0, neginf=0.0)
        _, sizes, directions = np.linalg.svd(jacobian / system.typical_rates[:, None])
        degenerate = bool(sizes[-1] < 1e-6)
        flat[np.abs(rates).argmin()] |= degenerate
    up, down = (rates > 0) & ~flat, (rates < 0) & ~flat
    if degenerate and flat.sum() == 1 and not up.any():
        return _by_either_side(system, point, settings, jacobian, directions[-1])
    turning = abs(eigenvalues[0].imag) > 1e-6 * abs(eigenvalues[0])
    if flat.any() and not up.any():
        return "neutral", "centre" if turning else "not hyperbolic"
    # A lag adds directions that decay, which do not make a saddle of a point in the plane or on a line.
    if up.any() and down.any() and up.sum() < size:
        return "saddle", "saddle focus" if np.any(eigenvalues[:size].imag != 0) else "saddle"
    stability: Stability = "unstable" if up.any() else "stable"
    return stability, f"{stability} {'focus' if turning else 'node'}"


def _by_either_side(
    system: System, point: Floats, settings: Floats, jacobian: Floats, direction: Floats
) -> tuple[Stability, str]:
    """Where one eigenvalue is zero, the rates just off the point decide."""
    across = np.linalg.svd(jacobian)[0][:, -1]
    across = across * np.sign(across @ direction)
    sides = point + 1e-2 * np.outer([1, -1], direction)
    # The other directions settle first, onto the centre manifold.
    settle = np.linalg.pinv(jacobian, rcond=1e-5) if len(point) > 1 else np.zeros((1, 1))
    for _ in range(3):
        sides = sides - np.nan_to_num(system.linearized(sides, settings)[0]) @ settle.T
    outward = system.linearized(sides, settings)[0] @ across * [1, -1]
    outward = outward[np.abs(outward) > 1e-14 * system.typical_rates.min()]
    if not outward.size:
        return "neutral", CONTINUUM
    stability: Stability = "stable" if (outward < 0).all() else "unstable" if (outward > 0).all() else "semistable"
    return stability, f"{stability}, not hyperbolic"


def _companion(now: Floats, delayed: list[tuple[float, Floats]]) -> Floats:
    size, depth = len(now), round(max(delay for delay, _ in delayed)) + 1
    matrix = np.eye(size * depth, k=-size)
    for delay, block in [(0.0, now), *delayed]:
        matrix[:size, size * round(delay) : size * (round(delay) + 1)] += block
    return matrix


def _collocation(now: Floats, delayed: list[tuple[float, Floats]]) -> Floats:
    """The generator of a linear delay equation on Chebyshev nodes (Breda, Maset and Vermiglio, 2005)."""
    order = np.arange(_NODES + 1)
    nodes = max(delay for delay, _ in delayed) * (np.cos(np.pi * order / _NODES) - 1) / 2
    weights = (-1.0) ** order * np.where(order % _NODES == 0, 0.5, 1.0)
    derivative = weights / weights[:, None] / (nodes[:, None] - nodes + np.eye(len(nodes))) - np.eye(len(nodes))
    derivative -= np.diag(derivative.sum(axis=1))
    matrix = np.kron(derivative, np.eye(len(now)))
    matrix[: len(now)] = 0.0
    for delay, block in [(0.0, now), *delayed]:
        apart = -delay - nodes
        shares = 1.0 * (apart == 0) if (apart == 0).any() else weights / apart
        matrix[: len(now)] += np.kron(shares / shares.sum(), block)
    return matrix
