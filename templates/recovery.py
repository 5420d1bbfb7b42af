# %% tags=["parameters"]
folder = "."

# %% [markdown]
# # Appendix: Recovery test {.unnumbered}
#
# Could data like these reveal this law at all? The test makes data whose law is known, and analyses them in the same
# way.

# %%
# | output: asis
from empdyn.output.page import Page
from empdyn.output.pages import recovery
from empdyn.pipeline.stage import open_stage
from empdyn.validate.appendix import recovery_test

stage = open_stage(folder, "recovery")
result = stage.load("result")
tested = stage.compute("recovery", recovery_test, result, stage.analysis)

page = Page(result.series, stage.analysis, stage.figure_formats)
page.show(recovery.forms(tested, page.names), recovery.constants(tested, page.names), recovery.verdict(tested))
