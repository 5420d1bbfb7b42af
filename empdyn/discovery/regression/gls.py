"""Iterative generalized least squares: fit, estimate the noise's size, reweight, and fit again."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats
from empdyn.base.expression import Node, map_leaves, names, parameter, summands, with_numbers
from empdyn.base.findings import Finding
from empdyn.base.folds import blocked
from empdyn.base.formula import quoted, to_text
from empdyn.base.model import run_constant
from empdyn.discovery.regression.direct import Predictor, Regression, regress
from empdyn.discovery.regression.table import Table
from empdyn.discovery.scoring import covariance
from empdyn.spec.regression import GlsSettings

Tables = Mapping[str, Table]
_NOT_RUN = "gls.iterations is 0"
_PARTS = ("history", "scores", "excluded", "comparison")


@dataclass(frozen=True, eq=False)
class Gls:
    """The course of the iteration, and the choice among its iterates. Iteration 0 is ordinary least squares."""

    converged: bool
    """Whether the weighted deviance and the predictions have both settled."""
    stop_reason: str
    selected_iteration: int
    history: pd.DataFrame
    """iteration, deviance, deviance_change, prediction_change, weight_ratio and equations."""
    scores: pd.DataFrame
    """iteration, score and selected. The score is a held-out weighted mean square; near 1 is as good as the fit."""
    excluded: pd.DataFrame
    """iteration and reason, for each iterate that could not be scored."""
    comparison: pd.DataFrame
    """state, constant, and the estimates of ordinary least squares and of the last iterate, with standard errors."""

    def findings(self) -> list[Finding]:
        """A remark where the iteration ran and did not settle."""
        if self.converged or self.stop_reason == _NOT_RUN:
            return []
        message = (
            f"Iterative GLS did not converge: {self.stop_reason}. Cross-validation chose iteration "
            f"{self.selected_iteration}. Raise `gls.iterations`, or choose a simpler `noise.form`."
        )
        return [Finding("gls", "info", message)]

    def as_tables(self) -> dict[str, pd.DataFrame]:
        """The form in which a result keeps it."""
        summary = {name: [getattr(self, name)] for name in ("converged", "stop_reason", "selected_iteration")}
        return {"gls": pd.DataFrame(summary)} | {f"gls_{part}": getattr(self, part) for part in _PARTS}

    @classmethod
    def from_tables(cls, tables: Mapping[str, pd.DataFrame]) -> "Gls":
        converged, reason, selected = tables["gls"].iloc[0]
        return cls(bool(converged), str(reason), int(selected), *(tables[f"gls_{part}"] for part in _PARTS))


class Iterate(NamedTuple):
    fit: Regression
    tables: Tables
    """With this iterate's weights."""

    def squares(self) -> Floats:
        """Each state's weighted sum of squares."""
        return np.array(
            [
                table.weights @ (table.target - self.fit.means[state]) ** 2 + len(table) * table.floor**2
                for state, table in self.tables.items()
            ]
        )

    def covariance(self) -> tuple[Floats, Bools]:
        """See `scoring.covariance`. Batches of rows are several times as long as the residuals' memory."""
        rows = min(map(len, self.tables.values()))
        memory = max(table.redundancy for table in self.tables.values())
        matrix, undetermined = covariance(
            self.fit.evaluation, self.fit.constants.free, max(min(round(3 * memory - 2), rows // 10), 1)
        )
        cells = sum(map(len, self.tables.values()))
        return matrix * cells / max(cells - self.fit.constants.free.sum(), 1), undetermined


def bounded_weights(sizes: Floats, ratio: float) -> Floats:
    """Inverse variances with mean 1, of which the largest is at most `ratio` times the smallest."""
    usable = np.isfinite(sizes) & (sizes > 0)
    if not usable.any():
        return np.ones(len(sizes))
    variances = np.where(usable, sizes / np.median(sizes[usable]), 1) ** 2
    # A few tiny variances would let a few rows decide, so the top of the weights is cut first.
    top = min(variances.max(), math.sqrt(ratio) * max(variances.min() * math.sqrt(ratio), 1))
    weights = 1 / np.clip(variances, top / ratio, top)
    return weights / weights.mean()


def iterate(
    tables: Tables,
    solve: Callable[[Tables, Regression | None], Regression],
    noise: Callable[[Regression], Mapping[str, Floats]],
    settings: GlsSettings,
) -> tuple[Gls, list[Iterate]]:
    """Run the iteration. `solve` fits weighted tables after the last fit; `noise` gives its size at each row."""
    iterates = [Iterate(solve(tables, None), tables)]
    changes, converged = [(math.nan, math.nan, 1.0)], False
    reason = "the limit on iterations was reached" if settings.iterations else _NOT_RUN
    for _ in range(settings.iterations):
        last = iterates[-1]
        factors = {state: bounded_weights(sizes, settings.weight_ratio) for state, sizes in noise(last.fit).items()}
        weighted = {state: replace(table, weights=table.weights * factors[state]) for state, table in tables.items()}
        current = Iterate(solve(weighted, last.fit), weighted)
        if current.fit.deviance == math.inf:
            reason = "a weighted fit failed"
            break
        moved = max(
            math.sqrt(np.mean((current.fit.means[state] - mean) ** 2)) / (float(mean.std()) + tables[state].floor)
            for state, mean in last.fit.means.items()
        )
        deviance = float(np.abs(current.squares() / last.squares() - 1).max())
        iterates.append(current)
        changes.append((deviance, moved, max(each.max() / each.min() for each in factors.values())))
        if converged := max(deviance, moved) < settings.tolerance:
            reason = "the weighted deviance and the predictions settled"
            break
    history = pd.DataFrame(changes, columns=["deviance_change", "prediction_change", "weight_ratio"])
    history.insert(0, "deviance", [float(each.squares().sum()) for each in iterates])
    history["equations"] = [_text(each.fit) for each in iterates]
    scores, excluded = _cross_validated(iterates, settings.folds)
    # Iterates of one form have one score, and the last of them has the best weights.
    selected = min(reversed(scores), key=scores.__getitem__, default=0)
    gls = Gls(
        converged,
        reason,
        selected,
        history.rename_axis("iteration").reset_index(),
        pd.DataFrame(
            [(i, score, i == selected) for i, score in scores.items()], columns=["iteration", "score", "selected"]
        ),
        pd.DataFrame(list(excluded.items()), columns=["iteration", "reason"]),
        _comparison(iterates[0], iterates[-1]),
    )
    return gls, iterates


def _text(fit: Regression) -> str:
    values = fit.constants.named()
    return "; ".join(f"{quoted(state)}: {to_text(with_numbers(law, values), 4)}" for state, law in fit.laws.items())


def _cross_validated(iterates: Sequence[Iterate], count: int) -> tuple[dict[int, float], dict[int, str]]:
    """Each iterate's form is refitted and scored with the last one's weights, so that the scores compare."""
    common, scores, excluded = iterates[-1], dict[int, float](), dict[int, str]()
    count = min(count, *map(len, common.tables.values()))
    folds = {
        state: blocked(table.edges, count, min(int(table.redundancy) - 1, len(table) // (4 * count)))
        for state, table in common.tables.items()
    }
    for index, (fit, _) in enumerate(iterates):
        if twins := [earlier for earlier in scores if iterates[earlier].fit.laws == fit.laws]:
            scores[index] = scores[twins[0]]
            continue
        squares = np.zeros(len(fit.laws))
        for number in range(count):
            training = {state: table.take(folds[state][number].train) for state, table in common.tables.items()}
            refit = regress(fit.laws, training, fit.errors, fit.constants, 1e-3)
            for column, (state, table) in enumerate(common.tables.items()):
                test = table.take(folds[state][number].test)
                misses = test.target - Predictor(fit.laws[state], test, refit.constants)(refit.constants.values)
                squares[column] += test.weights @ misses**2 + len(test) * table.floor**2
            if refit.deviance == math.inf or not np.isfinite(squares).all():
                excluded[index] = f"its law, refitted without block {number + 1}, is undefined at some rows"
                break
        else:
            scores[index] = float(np.mean(squares / common.squares()))
    return scores, excluded


def _comparison(first: Iterate, last: Iterate) -> pd.DataFrame:
    """The two fits side by side. Where a search changed the form, a constant is matched by the term that it is in."""
    same = first.fit.laws == last.fit.laws

    def estimates(each: Iterate, label: str) -> pd.DataFrame:
        constants, errors = each.fit.constants, np.sqrt(np.diag(each.covariance()[0]))
        rows = {}
        for state, law in each.fit.laws.items():
            for name, title in _titles(law).items():
                for run in constants.runs if name in constants.by_run else (None,):
                    key, shown = (
                        text if run is None else run_constant(text, run) for text in (name, name if same else title)
                    )
                    rows[state, shown] = constants.values[place := constants.names.index(key)], errors[place]
        table = [(*key, *numbers) for key, numbers in rows.items()]
        return pd.DataFrame(table, columns=["state", "constant", label, f"{label}_error"])

    ordinary, weighted = estimates(first, "ols"), estimates(last, "gls")
    return ordinary.merge(weighted, "left" if same else "outer", on=["state", "constant"])


def _titles(law: Node) -> dict[str, str]:
    """For each constant, its term with "value" in its place and "c" for any other."""

    def title(term: Node, name: str) -> str:
        return to_text(
            map_leaves(
                term, lambda leaf: leaf if leaf.op != "par" else parameter("value" if leaf.name == name else "c")
            )
        )

    return {name: title(term, name) for _, term in summands(law) for name in names([term], "par")}
