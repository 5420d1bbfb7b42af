# %% tags=["parameters"]
folder = "."

# %% [markdown] tags=["first-page"]
# # Summary {.unnumbered}

# %% tags=["first-page"]
# | output: asis
from empdyn.output.page import Page
from empdyn.output.pages import methods, summary
from empdyn.output.pages.verdict import checks
from empdyn.pipeline.stage import open_stage

stage = open_stage(folder, "output")
result = stage.load("result")
examination, validation, recovery = stage.get("examination"), stage.get("validation"), stage.get("recovery")

page = Page(result.series, stage.analysis, stage.figure_formats)
made = checks(result, page.names, examination, validation, recovery)
page.show(summary.first_page(result, made, recovery, page.names))

# %% [markdown]
# # Conclusions

# %%
# | output: asis
page.show(summary.conclusions(result, made), "## What a fitted law does not show", summary.CAVEAT)

# %% [markdown]
# # Methods

# %%
# | output: asis
page.show(methods.methods(result, examination, validation))

# %% [markdown] tags=["references"]
# # References {.unnumbered}
#
# ::: {#refs}
# :::
