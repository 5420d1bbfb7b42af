# %% tags=["parameters"]
folder = "."

# %% [markdown]
# # Residuals
#
# The residuals are what the law leaves unexplained, divided by the size that it expects of them. If the law and its
# noise are right, they are independent and of even spread. A pattern in them points to something missing.

# %%
# | output: asis
from empdyn.output.page import Page
from empdyn.output.pages import residuals
from empdyn.pipeline.stage import open_stage
from empdyn.residuals.stage import examine

stage = open_stage(folder, "residuals")
result = stage.load("result")
examination = stage.compute("examination", examine, result, stage.analysis)

page = Page(result.series, stage.analysis, stage.figure_formats)
page.show(
    residuals.tests(examination, result, page.names),
    residuals.diffusion(examination, page.names),
    residuals.generalized_least_squares(examination, page.names),
)
