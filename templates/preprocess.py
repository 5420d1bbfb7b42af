# %% tags=["parameters"]
folder = "."

# %% [markdown]
# # Data

# %%
# | output: asis
from empdyn.output.page import Page
from empdyn.output.pages import data
from empdyn.pipeline.stage import open_stage
from empdyn.preprocess.prepare import prepare
from empdyn.preprocess.survey import survey

stage = open_stage(folder, "preprocess")
analysis = stage.analysis
series = stage.compute("series", prepare, analysis.data, analysis)
data.check_names(series, analysis)
surveyed = stage.compute("survey", survey, series, analysis)

page = Page(series, analysis, stage.figure_formats)
page.show(data.overview(series, analysis, surveyed, page.names))

# %% [markdown]
# ## Sampling
#
# A law can be read only from rows that are close enough to show each change, and that span enough time to show the
# slowest.

# %%
# | output: asis
page.show(data.sampling(series, surveyed, page.names))

# %% [markdown]
# ## Derivatives
#
# Differencing magnifies noise and smoothing flattens real changes, so an estimated rate is a compromise.

# %%
# | output: asis
page.show(data.derivatives(series, analysis, surveyed, page.names))
