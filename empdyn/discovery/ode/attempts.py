"""One attempt to fit a law of known form, from one start."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from empdyn.base.arrays import floats
from empdyn.base.expression import Node, walk
from empdyn.base.model import Model, run_constant
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.shooting import Constants
from empdyn.discovery.starts import limits_of
from empdyn.errors import DataError, SettingError
from empdyn.spec.analysis import Analysis

DELAY_ROOM = 1.25
"""The factor by which a delay may move in one fit. It decides which rows have their past in the record."""

Start = Mapping[str, float]
Attempt = tuple[Record, Fit]


def constants_for(form: Model, runs: int, start: Start, analysis: Analysis) -> tuple[list[str], Constants]:
    """The constants' names, one for each run where they vary by run, and their starting values and bounds."""
    keys = [form.constant_names(form.runs[run] if form.by_run else None) for run in range(runs)]
    owners = {key[k]: name for k, name in enumerate(form.parameters) for key in keys}
    listed, (low, high) = list(owners), limits_of(list(owners.values()), analysis)
    elsewhere = {
        name: value
        for key, value in start.items()
        for name in form.by_run
        if key.startswith(run_constant(name, "")[:-1])
    }
    values = np.array([start.get(key, start.get(name, elsewhere.get(name, 1.0))) for key, name in owners.items()])
    place = {key: index for index, key in enumerate(listed)}
    places = np.array([[place[each] for each in key] for key in keys], np.int64).reshape(runs, len(form.parameters))
    return listed, Constants(floats(np.clip(values, low, high)), places, floats(low), floats(high))


def standing(found: Attempt) -> float:
    return found[1].deviance


def delays_in(form: Model) -> list[Node]:
    return [node.args[1] for law in form.laws.values() for node in walk(law) if node.op == "lag"]


def tried(form: Model, record: Record, analysis: Analysis, start: Start) -> Attempt:
    """Fit from one start. Unobserved states first follow the law from their starting values."""
    series = record.series
    listed, constants = constants_for(form, len(series.runs), start, analysis)
    if delays := delays_in(form):
        for place, key in enumerate(listed):
            if any(key in (node.name, *(run_constant(node.name, run) for run in form.runs)) for node in delays):
                constants.lower[place] = max(constants.lower[place], constants.values[place] / DELAY_ROOM)
                constants.upper[place] = min(constants.upper[place], DELAY_ROOM * constants.values[place])
        longest = max(
            constants.upper[constants.places[:, form.parameters.index(node.name)]].max() if node.name else node.value
            for node in delays
        )
        record = replace(record, longest_delay=max(float(longest), record.longest_delay, 1e-300))
        if record.cells <= len(listed) + len(form.variables):
            raise DataError(f"A delay of {longest:g} leaves too few rows that have their past in the record.")
    if np.isnan(record.path).any():
        record = _with_hidden(form, record, constants, start)
    fit = record.fit(form.program, constants)
    return record, record.loosened(fit) if delays else fit


def _with_hidden(form: Model, record: Record, constants: Constants, start: Start) -> Record:
    """The record with a path for its unobserved states, which the law gives when driven by the observed ones."""
    for name in (node.args[0].name for law in form.laws.values() for node in walk(law) if node.op == "lag"):
        if name in form.states and np.isnan(record.path[0, form.states.index(name)]):
            raise SettingError(
                f'The past of "{name}" is not known, as it is unobserved. Only a measured column can lag.'
            )
    first = np.array([{**start, **record.initial}.get(name, 0.0) for name in form.variables])
    near, firsts = record.path.copy(), record.series.edges[:-1]
    near[firsts] = np.where(np.isnan(near[firsts]), first, near[firsts])
    sizes = np.where(first != 0, np.abs(first), np.nanmean(np.abs(record.path)))
    driven = replace(record, levels=np.where(np.isnan(record.path), sizes, record.path))
    levels = driven.fit(form.program, constants, near=near, iterations=0).shot.levels
    levels = np.where(np.isnan(record.path), levels, record.path)
    return replace(record, levels=levels) if np.isfinite(levels).all() and levels.any(axis=0).all() else driven
