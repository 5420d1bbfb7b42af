"""Totals that a found law conserves within its errors, and is then made to conserve exactly."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from empdyn.base.expression import Node, call, factors, parameter, product, summands, total
from empdyn.base.findings import Finding
from empdyn.base.formula import quoted
from empdyn.base.model import Model
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.uncertainty import scaled_covariance


def _uses(model: Model) -> dict[Node, dict[str, Node]]:
    """For each term, its coefficient in each equation that has it."""
    uses: dict[Node, dict[str, Node]] = defaultdict(dict)
    for state, law in model.laws.items():
        for _, term in summands(law):
            head, *rest = factors(term)
            head, rest = (head, rest) if head.op in ("par", "num") else (Node("num", value=1.0), [head, *rest])
            uses[product(rest)][state] = head
    return uses


def conserving(model: Model, record: Record, fit: Fit) -> tuple[Model, list[Finding]]:
    """Tie the coefficients of each group of states that only pass amounts among themselves."""
    uses, findings = _uses(model), []
    groups: list[set[str]] = []
    for users in uses.values():
        joined = [group for group in groups if group & set(users)]
        groups = [*(group for group in groups if group not in joined), set(users).union(*joined)]
    names = list(fit.program.parameters)
    covariance = scaled_covariance(record, fit)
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
