# %% tags=["parameters"]
folder = "."

# %% [markdown]
# # The law

# %%
# | output: asis
from empdyn.discovery.estimate import estimate
from empdyn.output.contest import contest
from empdyn.output.page import Page
from empdyn.output.pages import evidence, law
from empdyn.pipeline.stage import open_stage

stage = open_stage(folder, "discover")
series = stage.load("series")
result = stage.compute("result", estimate, series, stage.analysis)

page = Page(series, stage.analysis, stage.figure_formats)
names = page.names
page.show(law.statement(result, names), law.constants(result, names), law.noise(result, names))

# %%
# | output: asis
# Why this law and not another. A passage with nothing to say shows nothing.
page.show(
    evidence.front(result, names),
    evidence.support(result, names),
    evidence.rivals(result, stage.compute("contest", contest, result), names),
    evidence.comparisons(result, names),
    evidence.further(result, names),
)
