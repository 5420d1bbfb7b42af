"""The passages on prediction: held-out rows, simulation, the bootstrap, sensitivities and the forecast."""

from empdyn.base.result import Result
from empdyn.output.notation import Notation
from empdyn.output.numbers import error_text, interval, number_text, percent, score, to_error
from empdyn.output.page import File, Passage
from empdyn.output.pages.remarks import cited, message, remarks
from empdyn.output.plots import prediction as plots
from empdyn.output.table import Cell, Table, cells
from empdyn.output.text import counted, escape, listed
from empdyn.output.words import PREDICTORS
from empdyn.validate.validation import Validation


def loose_findings(validation: Validation) -> Passage:
    """What the validation has to say that belongs to none of its parts, such as why one is missing."""
    parts = [validation.cross_validation, validation.comparison, validation.bootstrap, validation.behaviour]
    told = [finding for part in [*parts, validation.forecast, *validation.sweeps] if part for finding in part.findings]
    yield remarks(validation.findings, told=told, skip=("expectation",))


def held_out(validation: Validation, names: Notation) -> Passage:
    """Cross-validation, beside persistence and an autoregression."""
    if (tested := validation.cross_validation) is None:
        return
    folds, figure = tested.folds, plots.held_out(tested, names)
    how = "the rows before a window, and the law then forecast that window [@tashman2000]"
    how = how if tested.scheme == "rolling" else "the rows outside a block, and the law then predicted that block"
    done = "search was repeated on" if tested.searched else "constants were refitted to"
    outcome = f"Over all held-out rows R² is {score(tested.r_squared)}, where predicting the training mean scores 0."
    if tested.failures:
        outcome = f"{tested.failures} of them failed, so there is no overall score; the table covers the others."
    yield "## Prediction of held-out rows"
    yield f"In each of {counted(len(folds), 'fold')} the {done} {how}. {outcome} {message(tested.note)}"
    scores = tested.successful if tested.failures else tested.scores
    if len(scores):
        yield (
            f"{cited('held-out', figure, 'set')} the law beside two rules that know nothing of it: "
            "persistence, which repeats the last value, and a linear autoregression."
        )
    yield remarks(tested.findings)
    if len(scores):
        states = list(dict.fromkeys(scores.state))
        by_method = {method: rows.set_index("state").reindex(states) for method, rows in scores.groupby("method")}
        errors = {
            "State": map(names.column, states),
            "R² of the law": cells(by_method["model"].r_squared, score),
            **{
                f"Error of {name.lower()}": cells(by_method[method].rmse, number_text)
                for method, name in PREDICTORS.items()
            },
        }
        caption = "Held-out R², and the root-mean-square error of each predictor"
        yield Table.of(
            "held-out", caption + (", in the folds that worked" if tested.failures else "") + ".", errors, data=scores
        )
        yield figure
    yield "@tbl-folds shows each fold."
    columns = {
        "Fold": folds.fold,
        "Training rows": folds.train_rows,
        "Test rows": folds.test_rows,
        "From": cells(folds.start, names.moment),
        "To": cells(folds.end, names.moment),
        "R²": cells(folds.r_squared, score),
        "Same form": folds.same_form if tested.searched else None,
        "Status": [note or status for note, status in zip(folds.message, folds.status, strict=True)],
    }
    yield Table.of("folds", "The folds.", columns, most_rows=20, data=folds)
    yield File("tables/error-by-horizon.csv", Table(tested.by_horizon).csv())
    yield File("tables/fold-constants.csv", Table(tested.constants.reset_index()).csv())


def simulation(validation: Validation, result: Result, names: Notation) -> Passage:
    """The law left to run over the whole record."""
    if (compared := validation.comparison) is None:
        return
    noisy = bool(result.model.noise_laws or result.model.scatter)
    yield "## Simulation against the data"
    caveat = " No single path of a noisy law is expected to follow the data, so coverage matters here and R² does not."
    yield (
        f"The law was run {counted(compared.paths, 'time')} over the whole record, with the constants drawn from their "
        f"uncertainty{' and with fresh noise' if noisy else ''} (@fig-simulation). If it is right, about "
        f"{percent(compared.level)} of the data lie inside the band (@tbl-simulation).{caveat if noisy else ''}"
    )
    yield remarks(compared.findings)
    yield plots.simulation(compared, names, noisy)
    scores = compared.scores
    columns = {
        "State": map(names.column, scores.state),
        "RMSE": cells(scores.rmse, number_text),
        "MAE": cells(scores.mae, number_text),
        "R²": cells(scores.r_squared, score),
        "Data inside the band": cells(scores.coverage, percent),
    }
    yield Table.of("simulation", "The simulations against the data: root-mean-square and mean absolute error.", columns)


def bootstrap(validation: Validation, names: Notation) -> Passage:
    """Intervals that do not lean on the likelihood's curvature."""
    if (drawn := validation.bootstrap) is None:
        return
    method = (
        "data simulated from the law [@efron1993]" if drawn.method == "parametric" else "resampled blocks [@kunsch1989]"
    )
    failed = f", of which {drawn.failures} failed" if drawn.failures else ""
    yield "## Bootstrap"
    yield f"The constants were refitted to {counted(drawn.replicates, 'set')} of {method}{failed} (@tbl-bootstrap)."
    yield remarks(drawn.findings)
    table = drawn.table
    columns = {
        "Constant": map(names.constant, table.index),
        "Estimate": [Cell(row.estimate, to_error(row.estimate, row.std_error)) for row in table.itertuples()],
        "Bias": cells(table.bias, error_text),
        "Std. error": cells(table.std_error, error_text),
        "Interval": [Cell(None, interval(row.lower, row.upper, row.std_error)) for row in table.itertuples()],
    }
    yield Table.of(
        "bootstrap", "The bootstrap's errors and intervals.", columns, most_rows=70, data=table.reset_index()
    )
    yield File("tables/bootstrap-draws.csv", Table(drawn.draws).csv())


def sensitivity(validation: Validation, names: Notation) -> Passage:
    """Which constants matter most."""
    if (measured := validation.sensitivity) is None or measured.table.empty:
        return
    table, figure = measured.table.sort_values("elasticity", ascending=False), plots.sensitivity(measured, names)
    text = f"{cited('sensitivity', figure, 'show')} how much each constant matters."
    if len(own := table[table.state.isin(names.states) & table.elasticity.notna()]):
        top = own.iloc[0]
        text += f" The strongest is {names.mention(top.parameter)}, with an elasticity of "
        text += f"{number_text(top.elasticity, 2)} for the {measured.of} of {names.name(top.state)}."
    yield "## Sensitivity"
    yield text
    yield figure
    columns = {
        "Constant": map(names.constant, table.parameter),
        "State": map(names.column, table.state),
        "Sensitivity": cells(table.sensitivity, number_text),
        "Elasticity": cells(table.elasticity, number_text),
    }
    step = f", from a relative step of {number_text(measured.step)}" if measured.step else ""
    caption = (
        "Sensitivity is the change for a unit change of the constant, and elasticity the same in relative terms. Both "
        f"are root mean squares over the record{step}."
    )
    yield Table.of("sensitivity", caption, columns, most_rows=10)


def forecast(validation: Validation, result: Result, names: Notation) -> Passage:
    """The forecast and its scenarios."""
    if (ahead := validation.forecast) is None:
        return
    bands, scenarios = ahead.bands, list(dict.fromkeys(ahead.bands.scenario))
    under = f", under {listed(f'“{escape(name)}”' for name in scenarios)}" if len(scenarios) > 1 else ""
    end = escape(names.moment(bands.time.max()))
    end = end if names.dated else f"{names.symbol(names.time).markdown} = {end}"
    yield "## Forecast"
    yield (
        f"@fig-forecast follows the law to {end}{under}, and @tbl-forecast-end "
        "gives where it ends. The bands allow for the uncertainty of the constants and for noise, but not for the "
        "law's being wrong. Every row is in `tables/forecast.csv`."
    )
    yield remarks(ahead.findings)
    yield plots.forecast(ahead, result, names)
    last = bands.groupby(["scenario", "run", "state"], sort=False).tail(1)
    rows = list(last.itertuples())
    columns = {
        "Scenario": last.scenario if len(scenarios) > 1 else None,
        "Run": last.run if result.series.group else None,
        "State": map(names.column, last.state),
        "Median": [Cell(row.median, to_error(row.median, (row.upper - row.lower) / 4)) for row in rows],
        "Interval": [interval(row.lower, row.upper) for row in rows],
        "Interval for a measurement": [interval(row.predicted_lower, row.predicted_upper) for row in rows]
        if result.model.measurements
        else None,
        "Paths still finite": cells(last.surviving, percent) if (last.surviving < 1).any() else None,
    }
    yield Table.of(
        "forecast-end", f"The end of the forecast, with {percent(ahead.level)} intervals.", columns, most_rows=24
    )
    yield File("tables/forecast.csv", Table(bands).csv())
    yield File("tables/forecast-outcomes.csv", Table(ahead.outcomes).csv())
