"""Totals that a found law conserves within its errors, and is then made to conserve exactly."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, call, factors, parameter, product, summands, total
from empdyn.base.findings import Finding
from empdyn.base.formula import quoted
from empdyn.base.model import Model
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.uncertainty import constant_covariance
from empdyn.discovery.terms import Naming, Term


def _uses(model: Model) -> dict[Node, dict[str, Node]]:
    """For each term, its coefficient in each equation that has it."""
    uses: dict[Node, dict[str, Node]] = defaultdict(dict)
    for state, law in model.laws.items():
        for _, term in summands(law):
            head, *rest = factors(term)
            head, rest = (head, rest) if head.op in ("par", "num") else (Node("num", value=1.0), [head, *rest])
            uses[product(rest)][state] = head
    return uses


def transfers(naming: Naming, record: Record, fit: Fit) -> float:
    """The deviance saved by terms that take from one state just what they give to another: one constant serves both."""
    uses: dict[Term, list[int]] = defaultdict(list)
    for equation, names in zip(naming.equations, naming.coefficient_names, strict=True):
        for term, name in zip(equation.terms, names, strict=True):
            uses[term] += [fit.program.parameters.index(name)] if name else []
    values = fit.constants.values
    pairs = [pair for places in uses.values() for pair in combinations(places, 2) if values[list(pair)].prod() < 0]
    if not pairs:
        return 0.0
    covariance, saved = _covariance(record, fit), dict[int, float]()
    for first, second in pairs:
        variance = abs(covariance[first, first] + 2 * covariance[first, second] + covariance[second, second]) + 1e-300
        sharpness = math.log(max(values[first] ** 2 / variance, 1.0))
        gain = min(sharpness, math.log(record.cells)) - (values[first] + values[second]) ** 2 / variance
        saved[second] = max(saved.get(second, 0.0), gain)
    return sum(saved.values())


def _covariance(record: Record, fit: Fit) -> Floats:
    return constant_covariance(fit)[0] * max(fit.shot.squares.sum(), record.course.floors.sum()) / record.cells


def conserving(model: Model, record: Record, fit: Fit) -> tuple[Model, list[Finding]]:
    """Tie the coefficients of each group of states that only pass amounts among themselves."""
    uses, findings = _uses(model), []
    groups: list[set[str]] = []
    for users in uses.values():
        joined = [group for group in groups if group & set(users)]
        groups = [*(group for group in groups if group not in joined), set(users).union(*joined)]
    names = list(fit.program.parameters)
    covariance = _covariance(record, fit)
    laws = dict(model.laws)
    for group in groups if model.order == 1 else ():
        terms = {term: users for term, users in uses.items() if set(users) <= group}
        if any(len(users) < 2 or any(head.op != "par" for head in users.values()) for users in terms.values()):
            continue
        sums = np.array(
            [[any(head.name == name for head in users.values()) for name in names] for users in terms.values()], float
        )
        leaks = sums @ fit.constants.values
        # Wald's statistic, against about the 99.9% point of its distribution.
        if leaks @ np.linalg.lstsq(sums @ covariance @ sums.T, leaks)[0] > 8 + 3 * len(leaks):
            continue
        parts: dict[str, list[Node]] = defaultdict(list)
        for term, users in terms.items():
            *others, last = sorted(users, key=lambda state: -model.constants[users[state].name])  # noqa: B023
            for state in others:
                parts[state].append(product([users[state], *factors(term)]))
            balance = call("neg", total(parameter(users[state].name) for state in others))
            parts[last].append(product([balance, *factors(term)]))
        laws |= {state: total(parts[state]) for state in group}
        states = [state for state in model.states if state in group]
        amounts = fit.shot.levels[record.series.edges[:-1]][:, [model.states.index(state) for state in states]].sum(
            axis=1
        )
        level = f", at {amounts.mean():.4g}" if np.ptp(amounts) < 0.01 * abs(amounts.mean()) else " within each run"
        message = f"The total {' + '.join(map(quoted, states))} is conserved{level}. "
        message += "The constants are tied so that these rates sum to zero."
        findings.append(Finding("conserved_total", "info", message))
    return replace(model, laws=laws), findings
