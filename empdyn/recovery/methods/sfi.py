"""StochasticForceInference: its parametric estimator on a polynomial basis, with PASTIS to choose the terms."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.formula import quoted
from empdyn.base.model import Model
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import Dataset
from empdyn.recovery.methods import model_of


def _polynomial(states: list[str], points: Floats, values: Floats, degree: int) -> str:
    """The formula of a polynomial, read off its values. The peer's own labels are meant for people."""
    monomials = [each for n in range(degree + 1) for each in combinations_with_replacement(range(len(states)), n)]
    design = np.column_stack([points[:, each].prod(axis=1) for each in monomials])
    coefficients = np.linalg.lstsq(design, values)[0]
    # It computes in single precision, so a term that it dropped comes back as rounding.
    kept = np.abs(coefficients * design).max(axis=0) > 1e-4 * np.abs(values).max()
    terms = (
        "*".join([repr(float(value)), *(quoted(states[index]) for index in monomial)])
        for value, monomial, keep in zip(coefficients, monomials, kept, strict=True)
        if keep
    )
    return " + ".join(terms) or "0"


def find(data: Dataset, seed: int, degree: int = 3, **options: Any) -> Model:
    """It is told whether the true noise depends on the state, and is then given a quadratic basis for it."""
    from SFI import OverdampedLangevinInference, TrajectoryCollection
    from SFI.bases import monomials_up_to

    states, count = data.states, len(data.states)
    positions = data.frame[states].to_numpy()
    step = float(np.median(np.diff(data.frame[TIME])))
    inference = OverdampedLangevinInference(TrajectoryCollection.from_arrays(X=positions, dt=step))
    inference.infer_force(monomials_up_to(order=degree, dim=count, rank="vector"), **options)
    inference.sparsify_force(criterion="PASTIS")
    if any(data.truth.numeric(law).args for law in data.truth.noise_laws.values()):
        inference.infer_diffusion(monomials_up_to(order=2, dim=count, rank="symmetric_matrix"))
        inference.sparsify_diffusion(criterion="PASTIS")
    points = np.random.default_rng(seed).uniform(positions.min(axis=0), positions.max(axis=0), (200, count))
    force = np.asarray(inference.force_inferred(points), float)
    # Its D is half the variance rate.
    variance = 2 * np.broadcast_to(np.asarray(inference.diffusion_inferred(points), float), (len(points), count, count))
    drift = {state: _polynomial(states, points, force[:, i], degree) for i, state in enumerate(states)}
    noise = {state: f"sqrt({_polynomial(states, points, variance[:, i, i], 2)})" for i, state in enumerate(states)}
    return model_of(data, drift, "sde", noise)
