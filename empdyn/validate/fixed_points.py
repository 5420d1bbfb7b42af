"""Fixed points and their stability, in any dimension."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.spec.validation import Stability
from empdyn.validate.roots import roots_of, starting_points
from empdyn.validate.stability import CONTINUUM, Complexes, classify, spectrum
from empdyn.validate.system import Bounds, Law, System, system_of

_STARTS = 400
_SHOWN_OF_A_CONTINUUM = 5


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """A state at which the dynamics stand still."""

    state: Mapping[str, float]
    eigenvalues: Complexes
    """The fastest-growing first; a map's multipliers. With a delay there are infinitely many, and these lead."""
    stability: Stability
    kind: str
    inside: bool
    """Whether it lies in the range of the data. Beyond that the law is extrapolated."""


def fixed_points(
    law: Law, *, within: Bounds | None = None, inputs: Mapping[str, float] | None = None, group: object = None
) -> list[FixedPoint]:
    """Find the fixed points of a model or a result inside `within`, with the inputs held constant.

    An SDE's are its drift's. Conserved totals keep the values that they have in the data. Where fixed points form a
    line or a surface, a few stand for it.
    """
    return fixed_points_of(system_of(law, within, inputs, group))


def fixed_points_of(system: System) -> list[FixedPoint]:
    if not system.basis.size:
        return []
    roots = roots_of(system, system.settings[None], starting_points(system, _STARTS))[0]
    return described(system, roots, system.settings)[1]


def described(system: System, roots: Floats, settings: Floats) -> tuple[Floats, list[FixedPoint]]:
    """The roots, with all but a few of a continuum left out, and each as a fixed point."""
    along = _on_a_continuum(system, roots, settings) if len(roots) > 2 else np.zeros(len(roots), bool)
    shown = ~along
    if along.any():
        members = np.flatnonzero(along)
        shown[members[np.linspace(0, len(members) - 1, _SHOWN_OF_A_CONTINUUM + 2).astype(int)[1:-1]]] = True
    model, points = system.model, []
    for root, is_along in zip(roots[shown], along[shown], strict=True):
        eigenvalues = spectrum(system, root, settings)
        stability, kind = classify(system, root, settings, eigenvalues)
        levels = system.states(root)
        levels[np.abs(levels) < 1e-11 * system.scale] = 0.0
        state = dict(zip(model.variables, levels.tolist(), strict=True))
        inside = all(
            name in model.angles or low - 0.02 * (high - low) <= state[name] <= high + 0.02 * (high - low)
            for name, (low, high) in model.ranges.items()
            if name in state
        )
        leading = eigenvalues if model.kind == "map" else eigenvalues[: len(root) + 3]
        points.append(FixedPoint(state, leading, stability, CONTINUUM if is_along else kind, inside))
    return roots[shown], points


def _on_a_continuum(system: System, roots: Floats, settings: Floats) -> np.ndarray:
    """Whether each root is one of several at which the Jacobian is singular."""
    jacobians = np.nan_to_num(system.linearized(roots, settings)[1], posinf=0.0, neginf=0.0)
    singular = np.linalg.svd(jacobians / system.typical_rates[:, None], compute_uv=False)[:, -1] < 1e-10
    return singular & (singular.sum() > 2 * _SHOWN_OF_A_CONTINUUM)
