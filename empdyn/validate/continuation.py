"""A branch of fixed points followed through a setting by pseudo-arclength continuation, and its bifurcations."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.validate.stability import Complexes, growing, growth, spectrum
from empdyn.validate.system import System

_LONGEST_STEP = 0.02
_MOST_STEPS = 3_000


class Bifurcation(NamedTuple):
    point: Floats
    type: str
    detail: str


@dataclass(frozen=True, eq=False)
class Family:
    """A system with one free setting. A point is its coordinates and then that setting, scaled to run from 0 to 1."""

    system: System
    column: int
    low: float
    high: float

    def settings(self, share: float) -> Floats:
        settings = self.system.settings.copy()
        settings[self.column] = self.low + share * (self.high - self.low)
        return settings

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        """The rates, and their derivatives by the whole point."""
        rates, jacobian, by_setting = self.system.linearized(point[None, :-1], self.settings(point[-1]))
        return rates[0], np.column_stack([jacobian[0], by_setting[0, :, self.column] * (self.high - self.low)])

    def spectrum(self, point: Floats) -> Complexes:
        return spectrum(self.system, point[:-1], self.settings(point[-1]))

    def corrected(self, guess: Floats, normal: Floats) -> Floats | None:
        """The point of the branch on the plane through `guess`, if Newton's method finds it nearby."""
        point, typical = guess, self.system.typical_rates
        for _ in range(10):
            rates, slopes = self.linearized(point)
            if not (np.isfinite(rates).all() and np.isfinite(slopes).all()):
                return None
            if np.abs(rates / typical).max() < 1e-15:
                return point
            matrix = np.vstack([slopes / typical[:, None], normal])
            step = np.linalg.lstsq(matrix, np.append(rates / typical, 0.0), rcond=1e-14)[0]
            point = point - step
            if np.abs(step).max() < 1e-8:
                return point if np.abs(rates / typical).max() < 1e-5 else None
        return None


def branch_through(family: Family, seed: Floats) -> Floats:
    """The branch through a regular point, as [step, point], until it leaves the box or the sweep, or closes."""
    tangent = np.linalg.svd(np.nan_to_num(family.linearized(seed)[1], posinf=0.0, neginf=0.0))[2][-1]
    forward, closed = _traced(family, seed, tangent)
    return np.array(forward if closed else [*_traced(family, seed, -tangent)[0][:0:-1], *forward])


def _traced(family: Family, seed: Floats, tangent: Floats) -> tuple[list[Floats], bool]:
    points, step, heading = [seed], 1e-3, tangent
    for _ in range(_MOST_STEPS):
        last = points[-1]
        if step < 1e-8 or not (-1e-12 <= last[-1] <= 1 + 1e-12 and family.system.inside(last[:-1])):
            break
        guess = last + step * tangent
        point = family.corrected(guess, tangent)
        # A kink, as in |x|, turns the branch however short the step.
        if point is None or np.linalg.norm(point - guess) > step * (0.15 if step > 1e-6 else 20):
            step /= 2
            continue
        chord = point - last
        tangent = chord / np.linalg.norm(chord)
        points.append(point)
        if len(points) > 10 and tangent @ heading > 0.9 and np.linalg.norm(point - seed) < 0.75 * step:
            return [*points, seed], True
        step = min(step * (2.0 if np.linalg.norm(point - guess) < 0.05 * step else 1.0), _LONGEST_STEP)
    return points, False


def bifurcations_on(family: Family, branch: Floats) -> Iterator[Bifurcation]:
    """Each place where the number of growing directions changes, located by bisection along the branch."""
    system = family.system
    counts = [growing(system, family.spectrum(point)) for point in branch]
    for (left, end), (count, final) in zip(pairwise(branch), pairwise(counts), strict=True):
        for _ in range(4):
            if count == final:
                break
            right, beyond = end, final
            for _ in range(40):
                chord, middle = right - left, (left + right) / 2
                corrected = family.corrected(middle, chord / np.linalg.norm(chord))
                # Where two branches cross, a correction longer than the bracket has found the other one.
                if corrected is not None and np.linalg.norm(corrected - middle) < 0.25 * np.linalg.norm(chord):
                    middle = corrected
                if (here := growing(system, family.spectrum(middle))) == count:
                    left = middle
                else:
                    right, beyond = middle, here
                if np.linalg.norm(chord) < 1e-11:
                    break
            point = right if beyond > count else left
            # At a pole an eigenvalue changes sign by way of infinity, and there is no fixed point.
            if np.abs(family.spectrum(point)[min(count, beyond)]) < 1e4 * system.pace:
                yield _named(family, point, min(count, beyond))
            left, count = right, beyond


def _named(family: Family, point: Floats, others: int) -> Bifurcation:
    """Name a bifurcation from the side on which its eigenvalue has just begun to grow, as `others` already do."""
    system, is_map = family.system, family.system.model.kind == "map"
    eigenvalues = family.spectrum(point)
    critical = eigenvalues[growing(system, eigenvalues) - 1]
    detail = "an unstable branch gains a growing direction" if others else "stability changes"
    if growth(system, critical) > 1e-3 * (1.0 if is_map else max(system.pace, np.abs(eigenvalues).min())):
        return Bifurcation(point, "border collision", "an eigenvalue jumps at a kink of the law")
    if abs(critical.imag) > 1e-4 * (1.0 if is_map else system.pace):
        period = 2 * np.pi / abs(np.angle(critical) if is_map else critical.imag)
        if is_map:
            return Bifurcation(point, "neimark-sacker", f"{detail}; oscillations of about {period:.4g} steps")
        return Bifurcation(point, "hopf", f"{detail}; {_criticality(family, point, critical)}period {period:.4g}")
    if is_map and critical.real < 0:
        return Bifurcation(point, "period doubling", detail)
    slopes = family.linearized(point)[1] / system.typical_rates[:, None]
    left, _, right = np.linalg.svd(slopes[:, :-1])
    across, along = left[:, -1] / system.typical_rates, np.append(right[-1], 0.0)
    # The slopes a little way off say whether a coefficient of the normal form is zero, or merely small.
    ahead, behind = (across @ family.linearized(point + side * 1e-3 * along)[1] for side in (1, -1))
    push = abs(left[:, -1] @ slopes[:, -1])
    if push > 1e-2 * abs(ahead[-1] - behind[-1]):
        return Bifurcation(point, "fold", "two fixed points meet and vanish")
    if abs((ahead - behind) @ along) < abs((ahead + behind) @ along):
        return Bifurcation(point, "pitchfork", f"{detail}; two symmetric fixed points branch off")
    return Bifurcation(point, "transcritical", f"{detail}; two branches cross")


def _criticality(family: Family, point: Floats, critical: complex) -> str:
    """Whether a Hopf point's cycle is stable, by the sign of the first Lyapunov coefficient (Kuznetsov, 2004)."""
    if family.system.lag_sources:
        return ""

    def jacobian(offset: Floats) -> Floats:
        return family.linearized(point + np.append(offset, 0.0))[1][:, :-1]

    def second(u: Complexes, step: float = 1e-3) -> np.ndarray:
        real, imaginary = (jacobian(step * part) - jacobian(-step * part) for part in (u.real, u.imag))
        return (real + 1j * imaginary) / (2 * step)

    matrix, step = jacobian(0 * point[:-1]), 1e-3
    values, vectors = np.linalg.eig(matrix)
    index = np.abs(values - 1j * abs(critical.imag)).argmin()
    q, p, turn = vectors[:, index], np.linalg.pinv(vectors)[index], 2 * values[index] * np.eye(len(matrix))
    third = sum(jacobian(step * u) + jacobian(-step * u) - 2 * matrix for u in (q.real, q.imag)) / step**2
    mean, harmonic = np.linalg.pinv(matrix) @ second(q) @ q.conj(), np.linalg.pinv(turn - matrix) @ second(q) @ q
    coefficient = (p @ (third @ q - 2 * second(q) @ mean + second(q.conj()) @ harmonic)).real
    if abs(coefficient) < 1e-6 * abs(critical):
        return "degenerate, "
    return "supercritical, " if coefficient < 0 else "subcritical, "
