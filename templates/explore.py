# %% tags=["parameters"]
folder = "."

# %% [markdown]
# # Exploration
#
# This section looks at the data before any law is assumed. It rests on estimated rates, so it suggests forms and
# settles none.

# %%
# | output: asis
from empdyn.explore.exploration import explore
from empdyn.output.page import Page
from empdyn.output.pages import exploration
from empdyn.pipeline.stage import open_stage

stage = open_stage(folder, "explore")
series, rates = stage.load("series"), stage.load("survey").derivatives
explored = stage.compute("exploration", explore, series, stage.analysis, rates)

page = Page(series, stage.analysis, stage.figure_formats)
page.show(exploration.hypotheses(explored), exploration.phase(explored, page.names))

# %% [markdown]
# ## What each rate depends on

# %%
# | output: asis
page.show(exploration.relations(explored, page.names), exploration.interactions(explored, page.names))
