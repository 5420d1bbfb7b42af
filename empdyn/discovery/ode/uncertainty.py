"""The covariance of a trajectory fit's constants, and of its first and last states."""

import numpy as np

from empdyn.base.arrays import Bools, Floats
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.shooting import recurse
from empdyn.discovery.scoring import inverse_root

_FAINT = 1e-10
_REMEMBERED_SEGMENTS = 5000


def constant_covariance(fit: Fit) -> tuple[Floats, Bools]:
    """The inverse information for noise of unit scale, and which constants the data do not determine."""
    free = fit.constants.lower < fit.constants.upper
    root, undetermined = inverse_root(fit.form[1:, 1:][np.ix_(free, free)], free, _FAINT)
    with np.errstate(over="ignore", invalid="ignore"):
        return root @ root.T, undetermined


def scaled_covariance(record: Record, fit: Fit) -> Floats:
    """The constants' covariance for the noise that the fit shows."""
    return constant_covariance(fit)[0] * max(fit.shot.squares.sum(), record.course.floors.sum()) / record.cells


def state_covariances(record: Record, fit: Fit, covariance: Floats) -> list[tuple[Floats, Floats]]:
    """For each run, the joint covariance of the constants and the state at its first row, and at its last."""
    course, shot, places = record.course, fit.shot, fit.constants.places
    count, gains = shot.nodes.shape[1], np.zeros(shot.ends.shape)
    recurse(course, places, len(covariance), fit.rung, shot, gains)
    states, constants, identity = slice(1, count + 1), slice(count + 1, None), np.eye(count)

    def joint(run: int, slopes: Floats, spread: Floats) -> Floats:
        lift = np.vstack([np.eye(len(covariance)), slopes @ np.eye(len(covariance))[places[run]]])
        whole = lift @ covariance @ lift.T
        whole[len(covariance) :, len(covariance) :] += (spread + spread.T) / 2
        return whole

    pairs = []
    for run, (first, stop) in enumerate(zip(course.runs[:-1], course.runs[1:], strict=True)):
        slopes, spread = np.zeros((count, places.shape[1])), np.zeros((count, count))
        for segment in (first, *range(max(first + 1, stop - _REMEMBERED_SEGMENTS), stop)):
            kept = identity - gains[segment, :, states]
            prices = course.prices[segment] * (1 if segment == first else fit.rung)
            slopes, spread = kept @ slopes - gains[segment, :, constants], kept @ spread @ kept.T + kept / prices
            if segment == first:
                opening = joint(run, slopes, spread)
            move = shot.ends[segment, :, states]
            slopes, spread = move @ slopes + shot.ends[segment, :, constants], move @ spread @ move.T
        pairs.append((opening, joint(run, slopes, spread)))
    return pairs
