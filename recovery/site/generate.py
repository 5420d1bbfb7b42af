"""Quarto runs this before it renders, to write the pages that come from the saved results."""

from pathlib import Path

from empdyn.recovery.site.build import write_pages

write_pages(Path.cwd(), Path("recovery/results"))
