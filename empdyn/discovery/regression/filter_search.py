"""The search for a map under measurement noise.

Noise in the current row weakens a regression, which then buys it back with lags and powers that are no part of the
law. The filter has no such bias, so here it judges the regression's shorter laws, and laws proposed from its states.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from empdyn.discovery.regression.filtering import MEASURED, Filter, Filtered, Noise
from empdyn.discovery.regression.lattice import Lattice, depth_of, leaves_in
from empdyn.discovery.regression.law import Law
from empdyn.discovery.regression.noise import (
    correlation_of,
    full_noises,
    is_measured,
    noise_price,
    pair_count,
    simplest_noise,
)
from empdyn.discovery.regression.pool import Pool
from empdyn.discovery.regression.table import stretches
from empdyn.discovery.regression.verdict import Candidate, with_names
from empdyn.discovery.terms import constants_of, named

_MOST_STATES = 4
_SEARCHED_ROWS = 2_000
_FINALISTS = 6
_ROUNDS = 3
_OPTIONS = 12
_HOPELESS = 30.0
_HINT = 4.0
_MOST_WORK = 2e8
"""A search that has a law to find needs far less. It ends one that wanders among long laws which all fail."""


class FilterSearch:
    """Judges whole systems on the cells that follow `depth` rows, which are those of the pools' tables."""

    def __init__(self, pools: Sequence[Pool], lattice: Lattice, depth: int, stop: Callable[[], bool]) -> None:
        self.pools, self.lattice, self.depth, self.stop = pools, lattice, depth, stop
        self.analysis, self.work = pools[0].analysis, 0
        residuals = np.full(lattice.values.shape, np.nan)
        for column, pool in enumerate(pools):
            residuals[pool.table.where, column] = pool.residuals(pool.best())
        self.correlation, self.gain = correlation_of(residuals, self.analysis)
        """Of the regression's residuals. Left out, a correlation would be bought with false terms as well."""
        self.judged: dict[tuple[object, ...], tuple[Candidate, Filtered]] = {}

    @property
    def best(self) -> tuple[Candidate, Filtered]:
        return min(self.judged.values(), key=lambda pair: pair[0].score)

    def judge(self, laws: Sequence[Law], noise: Noise | None = None) -> Candidate:
        """Fit and keep a system, starting from the given noise or from that of the best system so far."""
        key = tuple(law.key for law in laws)
        inner = any(constants_of(term.node) for law in laws for term in law.equation.terms)
        if key in self.judged and noise is None and not inner:
            return self.judged[key][0]
        nodes, constants = with_names(laws, self.lattice.series)
        counts = [
            len(named([law.equation], [law.known]).values) + len(law.varying) * (len(constants.runs) - 1)
            for law in laws
        ]
        price = sum(pool.price(law, count) for pool, law, count in zip(self.pools, laws, counts, strict=True))
        start = Filter(Filtered(nodes, constants, noise or self.best[1].noise), self.lattice, self.depth)
        fit = start.loosened().fitted(2e-2, 6)
        self.work += fit.work
        if not fit.converged and (not self.judged or fit.deviance + price < self.best[0].score + _HOPELESS):
            fit = Filter(fit, self.lattice, self.depth).fitted(2e-2, 20)
            self.work += fit.work
        return self._kept(laws, fit, price)

    def _kept(self, laws: Sequence[Law], fit: Filtered, price: float) -> Candidate:
        typical = np.median(fit.constants.values[fit.constants.places], axis=0).tolist()
        series = self.lattice.series
        taken = {*series.states, *series.inputs, series.time}
        naming = named([law.equation for law in laws], [law.known for law in laws], taken)
        equations = naming.updated(dict(zip(fit.constants.parameters, typical, strict=True)))
        laws = tuple(law._replace(equation=equation) for law, equation in zip(laws, equations, strict=True))
        allowed = all(pool.rules.admits(law.equation) for pool, law in zip(self.pools, laws, strict=True))
        score = fit.deviance + price + noise_price(fit, len(self.lattice)) if allowed else math.inf
        candidate = Candidate(score, laws, fit.deviance, len(fit.vector))
        if candidate.key not in self.judged or score < self.judged[candidate.key][0].score:
            self.judged[candidate.key] = candidate, fit
        return self.judged[candidate.key][0]

    def _on_each_scale(self, laws: Sequence[Law]) -> None:
        errors = {pool.state: pool.best().errors for pool in self.pools}
        for noise in full_noises(errors, self.correlation, self.lattice, self.analysis):
            self.judge(laws, noise)

    def run(self, direct: Candidate, forced: bool) -> bool:
        """Search, and say whether the filter's best system is to be preferred to the regression's."""
        price = pair_count(self.correlation) * math.log(len(self.lattice))
        direct = direct._replace(score=direct.score - self.gain + price, deviance=direct.deviance - self.gain)
        self._on_each_scale(direct.laws)
        candidate, fit = self.best
        if candidate.score == math.inf:
            return False
        hinted = any(strength > _HINT for (_, part), strength in fit.strengths().variances.items() if part >= MEASURED)
        if depth_of(leaves_in(fit.laws.values())):
            shallow = [
                next((each.law for each in pool.ranked() if not depth_of(leaves_in([each.law.equation.node]))), law)
                for pool, law in zip(self.pools, direct.laws, strict=True)
            ]
            self._on_each_scale(shallow)
        elif not (forced or (hinted and candidate.deviance < direct.deviance + _HINT)):
            return False
        whole = self.lattice
        if long := len(whole) > 1.5 * _SEARCHED_ROWS and not whole.is_sparse(self.depth):
            self._move_to(whole.without(~stretches(len(whole), _SEARCHED_ROWS)[:, None]), 2)
            self.work = 0
        for turn in range(_ROUNDS if len(self.pools) <= _MOST_STATES else 0):
            before = self.best[0].key
            for index in range(len(self.pools)):
                self._improve(index, turn)
            if self.best[0].key == before:
                break
            self._on_each_scale(self.best[0].laws)
        if long:
            self._move_to(whole, _FINALISTS)
        if not forced and self.best[0].score > direct.score + _HOPELESS:
            return False
        self._settle_noise()
        return forced or (is_measured(self.best[1]) and self.best[0].score < direct.score)

    def _move_to(self, lattice: Lattice, count: int) -> None:
        """Forget all but the leading systems, and judge those on other cells."""
        leading = sorted(self.judged.values(), key=lambda pair: pair[0].score)[:count]
        self.lattice, self.judged = lattice, {}
        for candidate, fit in leading:
            self.judge(candidate.laws, fit.noise)

    def _improve(self, index: int, turn: int) -> None:
        pool = self.pools[index]

        def tried(laws: Sequence[Law]) -> None:
            for law in laws:
                current = self.best[0].laws
                near = len(law.equation.terms) <= len(current[index].equation.terms) + 2
                if near and pool.rules.admits(law.equation) and self.work < _MOST_WORK and not self.stop():
                    self.judge([*current[:index], law, *current[index + 1 :]])

        if turn == 0:
            tried([each.law for each in sorted(pool.leaders(), key=lambda each: each.constants)[:_OPTIONS]])
        tried(self._proposals(index))
        pruned = set()
        while (law := self.best[0].laws[index]).key not in pruned:
            pruned.add(law.key)
            tried(law.simpler())

    def _proposals(self, index: int) -> list[Law]:
        """Laws from a regression on the filtered states, whose errors are unrelated to them and so bias nothing."""
        pool, (candidate, fit) = self.pools[index], self.best
        filtering = Filter(fit, self.lattice, self.depth)
        _, variances, states, _ = filtering.run(fit.vector)
        values = np.where(np.isfinite(states), filtering.unscaled(states), self.lattice.filled().values)
        where, law = pool.table.where, candidate.laws[index]
        rows = replace(self.lattice, values=values).rows(pool.table.leaves)[where]
        table = replace(pool.table, rows=rows, weights=1 / variances[where, index])
        used = leaves_in([law.equation.node])
        leaves = [leaf for leaf in table.leaves if depth_of([leaf]) <= 1 or leaf in used]
        table = table.take(filtering.counted[where, index]).on(leaves)
        laws = pool.proposals(table, fit.noise.errors[pool.state], [law.equation])
        fitting = [each for each in laws if len(each.equation.terms) <= len(law.equation.terms) + 2]
        return list({each.key: each for each in fitting}.values())[:_OPTIONS]

    def _settle_noise(self) -> None:
        """Keep the parts of the noise that the best system needs, and judge its close rivals with those."""
        candidate, fit = self.best
        simplest = simplest_noise(fit, self.lattice, self.analysis, self.depth)
        close = sorted((each for each, _ in self.judged.values()), key=lambda each: each.score)
        close = [each for each in close if each.score < candidate.score + _HOPELESS][:_OPTIONS]
        for each in close:
            del self.judged[each.key]
        for each in close:
            self.judge(each.laws, simplest.noise)
