"""The verdict of the recovery test, in plain words."""

import math

import pandas as pd

from empdyn.base.result import Result

SELECTED, RIVAL, NULL = "selected law", "best rival", "null model"
# The interval and the test are written out, because their libraries take a second to import.
_Z = 1.959964
_USUALLY = 0.8


def wilson(successes: int, trials: int) -> tuple[float, float, float]:
    """A share and Wilson's 95% interval for it."""
    if not trials:
        return math.nan, 0.0, 1.0
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return successes / trials, max(centre - half, 0.0), min(centre + half, 1.0)


def verdict_of(result: Result, sources: pd.DataFrame, constants: pd.DataFrame, searched: bool) -> tuple[str, str]:
    """A law is identifiable if it usually comes back, and clearly more often than it appears when it is false."""
    codes, table = {each.code for each in result.findings}, sources.set_index("source")
    own, others = table.loc[SELECTED], table.drop(SELECTED).query("replicates > 0")
    tally = f"{own['appeared']} of {own['replicates']} data sets"
    if "nothing_found" in codes:
        return (
            "nothing found",
            f"No law was found, so there is none to identify. The search said the same of {tally} with none.",
        )
    evidence = f"The law {'came back' if searched else 'held up'} in {tally} simulated from it"
    false = [f"{row['appeared']} of {row['replicates']} from the {name}" for name, row in others.iterrows()]
    evidence += f", and in {' and '.join(false)}." if false else "."
    if "misfit" in codes:
        return "misfit", (
            f"This law does not fit the data, which overrides the recovery test: a wrong law also recovers itself. "
            f"{evidence} Resolve the misfit first."
        )
    if "unidentified" in codes:
        return "not identifiable", (
            f"Data like these do not determine every constant of this law. {evidence} Give a known value in `fixed`, "
            "or simplify the law."
        )
    if own["upper"] < 0.5 or (others["lower"] > 0.4).any():
        return "not identifiable", (
            f"Data like these cannot identify this law. {evidence} Collect more rows, less noisy ones, or runs from "
            "other starting states."
        )
    doubts = _doubts(result, constants, "rivals" in codes or bool(result.rivals))
    rare = [row["share"] <= 0.25 and _chance_of_so_few(row, own) < 0.05 for _, row in others.iterrows()]
    if own["share"] >= _USUALLY and rare and all(rare) and not doubts:
        return "identifiable", f"Data like these can identify this law, among laws as simple as it is. {evidence}"
    advice = " ".join(doubts) or "More replicates (`appendix.replicates`) may settle it."
    return "inconclusive", f"It is not clear that data like these can identify this law. {evidence} {advice}"


def _chance_of_so_few(other: pd.Series, own: pd.Series) -> float:
    """Fisher's exact test: the chance of so few appearances from another source, if the source made no difference."""
    total, sets = int(other["appeared"] + own["appeared"]), (int(other["replicates"]), int(own["replicates"]))
    ways = sum(math.comb(sets[0], few) * math.comb(sets[1], total - few) for few in range(int(other["appeared"]) + 1))
    return ways / math.comb(sum(sets), total)


def _doubts(result: Result, constants: pd.DataFrame, has_rivals: bool) -> list[str]:
    doubts = ["Another law fits the real data about as well."] if has_rivals else []
    errors = result.parameters["std_error"].reindex(constants.index)
    if vague := list(constants.index[(constants["spread"] > constants["truth"].abs()) | ~(errors < math.inf)]):
        doubts.append(f"The estimates of {', '.join(vague)} scatter by more than their size.")
    if missed := list(constants.index[constants["upper"] < _USUALLY]):
        doubts.append(f"The intervals of {', '.join(missed)} miss the truth too often, so they are too narrow.")
    return doubts
