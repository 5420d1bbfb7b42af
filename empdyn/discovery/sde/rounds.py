"""Rounds of proposing and judging, each from the likelihood linearized about the best SDE so far."""

import math
from collections.abc import Iterator

import numpy as np

from empdyn.base.arrays import Ints
from empdyn.base.expression import ONE, variable
from empdyn.base.model import Model
from empdyn.discovery.front import RIVAL_MARGIN
from empdyn.discovery.patterns import persistence_of
from empdyn.discovery.rules import allowed_operators
from empdyn.discovery.sde import noises
from empdyn.discovery.sde.doubts import CLEAR
from empdyn.discovery.sde.fitting import skeleton
from empdyn.discovery.sde.forcing import forcing
from empdyn.discovery.sde.form import Form, Part, changed, extends, shape_of
from empdyn.discovery.sde.judge import Candidate, Judge
from empdyn.discovery.sde.proposals import Option
from empdyn.discovery.sde.starts import changes_of, split_noise
from empdyn.discovery.sde.working import broad_cells, cells_of
from empdyn.discovery.terms import Equation, equation_from, term_of

_MOST_ROUNDS, _MOST_PASSES = 12, 2500
"""A search that has a law to find needs far fewer. They end one that wanders among laws which all fail."""
_FAINT = 40.0
_ROUNDING = 1e-5
_CELLS, _CELLS_IN_ONE = 1000, 200


def constant(value: float) -> Part:
    return Part(equation_from([(term_of(ONE), value)]))


class Rounds:
    def __init__(self, judge: Judge, options: dict[int, list[Option]] | None = None) -> None:
        self.judge, self.proposers, self.record = judge, judge.proposers, judge.record
        self.states = judge.proposers.states
        self._keys = [(part, state) for part in ("drift", "diffusion") for state in self.states]
        self._evolved: set[int] = set()
        self.options = options or {}
        """For each part of the best form, what was last proposed in its place."""

    def affordable(self, candidate: Candidate) -> int:
        """How many runners-up a round may fit. The dearer a fit, the more the proposers' own ranking is trusted."""
        cost = self.record.observations * (len(candidate.fit.names) + 2) * len(self.record.variables) ** 0.5
        return int(np.clip(6e5 / cost, 2, 8))

    def _obedient(self, state: str, drift: Part) -> Part:
        """The drift with the terms that the user requires, and with the coefficients that the user knows."""
        rules = self.proposers.drifts.rules[state]
        coefficients = dict.fromkeys(rules.required, 0.0) | dict(drift.equation.pairs()) | dict(rules.known)
        return Part(equation_from(coefficients.items()))

    def _openings(self) -> Iterator[tuple[Form, Model]]:
        """No drift; and then each state relaxing to its mean, where it seems to."""
        record, (rows, steps, rates) = self.record, changes_of(self.record)
        drifts, misses = [Part(Equation())] * len(self.states), rates.copy()
        slowing = [1.0] * len(self.states)
        for relaxing in (False, True):
            for index, state in enumerate(self.states if relaxing else ()):
                seen = np.isfinite(rates[:, index])
                level, rate = rows[seen, index] - rows[seen, index].mean(), rates[seen, index]
                slope = float((level * steps[seen]) @ rate / ((level * steps[seen]) @ level + 1e-300))
                explained = slope**2 * float(steps[seen] @ level**2) / float(steps[seen] @ rate**2)
                if slope < 0 and explained * len(rate) > 8 and state not in record.series.angles:
                    misses[seen, index] -= slope * level
                    if record.analysis.order == 1 and record.rows.reach:
                        kept = max(1 + slope * record.step, 0.05)
                        slope = math.log(kept) / record.step
                        slowing[index] = math.sqrt(2 * math.log(kept) / (kept**2 - 1))
                    pairs = [(term_of(ONE), -slope * rows[seen, index].mean()), (term_of(variable(state)), slope)]
                    drifts[index] = Part(equation_from(pairs))
            amplitudes, variances = np.array([split_noise(record, column, steps) for column in misses.T]).T
            like = noises.begun(record, skeleton(record), dict(zip(self.states, variances.tolist(), strict=True)))
            yield (*map(self._obedient, self.states, drifts), *map(constant, amplitudes * slowing)), like

    def _still(self, candidate: Candidate) -> Form:
        """The form without the process noise of each state whose measurement error might do instead."""
        changes, fit = {}, candidate.fit
        for index, state in enumerate(self.states, len(self.states)):
            names = candidate.naming.coefficient_names[index]
            if (
                state in fit.model.measurements
                and len(names) == 1
                and names[0]
                and fit.excess_without(names[0]) < _FAINT
            ):
                changes[index] = Part(Equation())
        return changed(candidate.form, changes)

    def open(self) -> None:
        judge, (null, relaxing) = self.judge, self._openings()
        glance = judge.glance(*relaxing)
        wandering = judge.consider(*null)
        if wandering and (still := self._still(wandering)) != wandering.form:
            judge.consider(still, wandering.fit.model)
        if noises.price(glance.fit) < noises.price(judge.best.fit) + 0.02 * self.record.observations:
            judge.consider(*relaxing)

    def improvements(self) -> Iterator[None]:
        """Change the drifts or the diffusions until the best SDE stays the best, pausing after each round."""
        for _ in range(_MOST_ROUNDS):
            moved = not self.proposers.stop() and self._round(self.judge.settle(self.judge.best).copy())
            yield
            if not moved:
                return

    @np.errstate(all="ignore")
    def _propose(self, best: Candidate, index: int, cells: Ints, evolved: bool = False) -> list[Option]:
        key, proposers = self._keys[index], self.proposers
        pooled = best.fit.working.pooled(key, proposers.columns, cells)
        if key[0] == "drift":
            return proposers.for_drift(best.form, index, pooled, evolved)
        state = index - len(self.states)
        scale = self.record.rows.scales[state]
        if np.median(best.fit.trace.variances[:, state]) < (_ROUNDING * scale) ** 2:
            # The drift is exact, and what is left has no form to find.
            plain = constant(_ROUNDING * scale / math.sqrt(self.record.step) / 100)
            return [] if plain.shape == best.form[index].shape else [Option(-1.0, plain)]
        return proposers.for_diffusion(best.form, index, pooled, evolved, key[1] in best.fit.model.measurements)

    def _forced(self, best: Candidate) -> Iterator[Form]:
        """The form with a periodic forcing of each drift that shows one."""
        record, working, changes = self.record, best.fit.working, {}
        if record.analysis.search.explicit_time and {"sin", "cos"} <= allowed_operators(record.analysis.search):
            times = working.arguments[:, len(record.variables)]
            for index, key in enumerate(self._keys[: len(self.states)]):
                if waves := forcing(
                    times, working.scores[key], working.precisions[key], record.step, record.series.time
                ):
                    changes[index] = Part(equation_from([*best.form[index].equation.pairs(), *waves]))
        yield from [changed(best.form, changes)] if changes else []

    def _moves(self, best: Candidate) -> Iterator[Form]:
        """Forms that may beat the best, the likeliest first. Each is worked out only if those before it have failed."""
        proposers, working, count = self.proposers, best.fit.working, len(self.states)
        points = working.arguments[:, proposers.columns]
        cells, coarse = cells_of(points, _CELLS_IN_ONE if points.shape[1] == 1 else _CELLS), broad_cells(points)
        broad = {
            i: working.pooled(key, proposers.columns, coarse)
            for i, key in enumerate(self._keys)
            if key in working.scores
        }
        groups = [i for i in broad if i < count], [i for i in broad if i >= count]
        # A form that breaks the user's rules is replaced whatever that costs.
        enough = 0.0 if proposers.admits(best.form) else math.inf
        self.options = {}
        for indices in sorted(groups, key=lambda group: -sum(broad[index].unexplained for index in group)):
            self.options |= {index: self._propose(best, index, cells) for index in indices}
            if gains := {
                i: self.options[i][0].part for i in indices if self.options[i] and self.options[i][0].change < enough
            }:
                yield changed(best.form, gains)
        yield from self.judge.rerootings(best)
        yield from self._forced(best)
        yield from self.judge.simplifications(best)
        yield from self._swaps(best)
        pysr = self.record.analysis.backend == "pysr"
        for index in [i for i in broad if i not in self._evolved and (pysr or broad[i].lack_of_fit > CLEAR)]:
            self._evolved.add(index)
            self.options[index] = self._propose(best, index, cells, evolved=True)
            yield from self._swaps(best)

    def _swaps(self, best: Candidate) -> list[Form]:
        """The best form with one part changed, as far as the change is expected to leave it among the rivals."""
        swaps = [(change, index, part) for index, options in self.options.items() for change, part in options]
        forms = [
            (change, changed(best.form, {index: part}))
            for change, index, part in sorted(swaps, key=lambda swap: swap[:2])
        ]
        # One that merely adds a term is of interest only if it might win.
        close = [form for change, form in forms if change < (2 if extends(form, best.form) else RIVAL_MARGIN + 1)]
        return close[: self.affordable(best)]

    def _round(self, best: Candidate) -> bool:
        judge = self.judge
        self.proposers.prices.calibrate(best.fit.residuals)
        for form in self._moves(best):
            if self.proposers.stop() or judge.passes > _MOST_PASSES:
                break
            if judge.consider(form, best.fit.model) and shape_of(judge.best.form) != shape_of(best.form):
                return True
        return shape_of(judge.best.form) != shape_of(best.form)

    def survey(self) -> None:
        """Fill the front with the best shorter and longer forms, and try each state without process noise."""
        judge, best = self.judge, self.judge.best
        still = self._still(best)
        for form in (still, *(changed(best.form, {index: part}) for index, part in enumerate(still))):
            if form != best.form:
                judge.consider(form, best.fit.model)
        for index, state in enumerate(self.states):
            best, column = judge.best, self.record.rows.values[:, index]
            # A state that forgets its past within a row may be no more than measurement error about a level.
            if noises.wanted(self.record) and persistence_of(column, self.record.series.run_of_row) < 0.3:
                like = noises.measured(self.record, best.fit.model, {state: float(np.nanvar(column))})
                empty = dict.fromkeys((index, index + len(self.states)), Part(Equation()))
                judge.consider(changed(best.form, empty), like)
        best = judge.best
        judged = {shape_of(each.form) for each in judge.ranked()}
        for index, options in self.options.items():
            sizes = {len(best.form[index].equation.terms)}
            for _, part in options:
                size, form = len(part.equation.terms), changed(best.form, {index: part})
                if size in sizes or size > len(best.form[index].equation.terms) + 1 or self.proposers.stop():
                    continue
                sizes.add(size)
                if shape_of(form) not in judged and best.form[index].equation.terms + part.equation.terms:
                    judge.keep(judge.glance(form, best.fit.model))
