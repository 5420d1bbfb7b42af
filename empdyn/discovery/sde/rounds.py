"""Rounds of proposing and judging, each from the likelihood linearized about the best SDE so far."""

import math
from collections.abc import Iterator

import numpy as np

from empdyn.base.expression import ONE, variable
from empdyn.base.model import Model
from empdyn.discovery.front import RIVAL_MARGIN
from empdyn.discovery.sde import noises
from empdyn.discovery.sde.doubts import CLEAR
from empdyn.discovery.sde.fitting import skeleton
from empdyn.discovery.sde.form import Form, Part, changed, shape_of
from empdyn.discovery.sde.judge import Candidate, Judge
from empdyn.discovery.sde.proposals import Option
from empdyn.discovery.sde.starts import changes_of, split_noise
from empdyn.discovery.sde.working import broad_cells, cells_of
from empdyn.discovery.terms import Equation, equation_from, term_of

_MOST_ROUNDS = 12


def constant(value: float) -> Part:
    return Part(equation_from([(term_of(ONE), value)]))


class Rounds:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.proposers, self.record = judge, judge.proposers, judge.record
        self.states = judge.proposers.states
        self.options: dict[int, list[Option]] = {}
        """For each part of the best form, what was last proposed in its place."""

    def affordable(self, candidate: Candidate) -> int:
        """How many runners-up a round may fit. The dearer a fit, the more the proposers' own ranking is trusted."""
        cost = self.record.observations * (len(candidate.fit.names) + 2) * len(self.record.variables) ** 0.5
        return int(np.clip(6e5 / cost, 2, 8))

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
                        slope, slowing[index] = (
                            math.log(kept) / record.step,
                            math.sqrt(2 * math.log(kept) / (kept**2 - 1)),
                        )
                    pairs = [(term_of(ONE), -slope * rows[seen, index].mean()), (term_of(variable(state)), slope)]
                    drifts[index] = Part(equation_from(pairs))
            amplitudes, variances = np.array([split_noise(record, column, steps) for column in misses.T]).T
            like = noises.begun(record, skeleton(record), dict(zip(self.states, variances.tolist(), strict=True)))
            yield (*drifts, *map(constant, amplitudes * slowing)), like

    def open(self) -> None:
        judge, (null, relaxing) = self.judge, self._openings()
        glance = judge.glance(*relaxing)
        judge.consider(*null)
        if noises.price(glance.fit) < noises.price(judge.best.fit) + 0.02 * self.record.observations:
            judge.consider(*relaxing)

    def improve(self) -> None:
        """Change the drifts or the diffusions until the best SDE stays the best."""
        for _ in range(_MOST_ROUNDS):
            if self.proposers.stop() or not self._round(self.judge.settle(self.judge.best).copy()):
                break
        self.judge.settle(self.judge.best)

    def _round(self, best: Candidate) -> bool:
        judge, proposers, count = self.judge, self.proposers, len(self.states)
        like, working = best.fit.model, best.fit.working
        points = working.arguments[:, proposers.columns]
        fine, coarse = cells_of(points, 200 if points.shape[1] == 1 else 1200), broad_cells(points)
        keys = dict(enumerate((part, state) for part in ("drift", "diffusion") for state in self.states))
        keys = {index: key for index, key in keys.items() if key in working.scores}
        broad = {index: working.pooled(key, proposers.columns, coarse) for index, key in keys.items()}
        for state, residuals in zip(self.states, best.fit.residuals.T, strict=True):
            squares = residuals[np.isfinite(residuals)] ** 2
            proposers.tails[state] = max(float(np.var(squares / squares.mean())) / 2, 1.0)

        def promise(indices: list[int]) -> float:
            return sum(broad[index].unexplained for index in indices)

        def moved() -> bool:
            return shape_of(judge.best.form) != shape_of(best.form)

        def propose(index: int, evolved: bool) -> list[Option]:
            method = proposers.for_drift if index < count else proposers.for_diffusion
            return method(best.form, index, working.pooled(keys[index], proposers.columns, fine), evolved)

        self.options = {}
        groups = [i for i in keys if i < count], [i for i in keys if i >= count]
        for indices in sorted(groups, key=promise, reverse=True):
            self.options |= {index: propose(index, False) for index in indices}
            # A form that breaks the user's rules is replaced whatever that costs.
            gains = {
                index: options[0].part
                for index in indices
                if (options := self.options[index]) and (options[0].change < 0 or judge.score(best) == math.inf)
            }
            if gains and judge.consider(changed(best.form, gains), like) and moved():
                return True
        for evolved in (False, True):
            lacking = [i for i in keys if broad[i].lack_of_fit > CLEAR or self.record.analysis.backend == "pysr"]
            for index in lacking if evolved else ():
                self.options[index] = propose(index, not proposers.stop())
            swaps = sorted(
                ((option.change, index, option.part) for index, each in self.options.items() for option in each),
                key=lambda swap: swap[:2],
            )
            forms = [changed(best.form, {index: part}) for change, index, part in swaps if change < RIVAL_MARGIN + 2]
            for form in [*judge.simplifications(best), *forms[: self.affordable(best)]]:
                if not proposers.stop() and judge.consider(form, like) and moved():
                    return True
        return False

    def survey(self) -> None:
        """Fill the front with the best shorter and longer forms, and try each state without process noise."""
        judge, count = self.judge, len(self.states)
        for index, state in enumerate(self.states):
            best = judge.best
            name = best.naming.coefficient_names[count + index][0]
            if state in best.fit.model.measurements and name and best.fit.excess_without(name) < 40:
                judge.consider(changed(best.form, {count + index: Part(Equation())}), best.fit.model)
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
