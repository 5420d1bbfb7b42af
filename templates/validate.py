# %% tags=["parameters"]
folder = "."

# %% [markdown]
# # Validation
#
# A law that fits the rows it was fitted to has shown little. Here it predicts rows that it did not see, and is left to
# run on its own.

# %%
# | output: asis
from empdyn.output.page import Page
from empdyn.output.pages import dynamics, prediction
from empdyn.pipeline.stage import open_stage
from empdyn.validate.validation import validate

stage = open_stage(folder, "validate")
result = stage.load("result")
validation = stage.compute("validation", validate, result, stage.analysis)

page = Page(result.series, stage.analysis, stage.figure_formats)
names = page.names
page.show(
    prediction.loose_findings(validation),
    prediction.held_out(validation, names),
    prediction.simulation(validation, result, names),
    prediction.bootstrap(validation, names),
    prediction.sensitivity(validation, names),
)

# %%
# | output: asis
page.show(
    dynamics.behaviour(validation, result, names),
    dynamics.sweeps(validation, names),
    dynamics.expectations(validation, names),
    prediction.forecast(validation, result, names),
)
