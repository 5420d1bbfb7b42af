"""Whether exploration calls a straight relation straight, and a curved one curved."""

from empdyn.base.expression import Node, names
from empdyn.explore.exploration import explore_rates
from empdyn.recovery.case import Case, Measures


def _degree(node: Node, name: str) -> float:
    """The degree of an expression in one variable; infinite where it is no polynomial."""
    degrees = [_degree(arg, name) for arg in node.args]
    if not any(degrees):
        return float(node.op == "var" and node.name == name)
    if node.op in ("add", "sub", "neg") or (node.op == "div" and not degrees[1]):
        return max(degrees)
    return sum(degrees) if node.op == "mul" else float("inf")


def run(case: Case) -> list[Measures]:
    """A row for each predictor that a true equation holds. To find no relation there is a miss."""
    data = case.data()
    found = explore_rates(data.frame, inputs=list(data.inputs))
    forms = {(relation.state, relation.predictor): relation.form for relation in found.relations}
    rows = []
    for state, law in data.truth.laws.items():
        for predictor in names([law], "var"):
            straight, form = _degree(law, predictor) == 1, forms.get((state, predictor), "none")
            curved = form in ("quadratic", "cubic")
            truth = "linear" if straight else "curved"
            rows.append({"truth": truth, "right": form == "linear" if straight else curved, "called_curved": curved})
    return rows
