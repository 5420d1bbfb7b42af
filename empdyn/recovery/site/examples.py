"""The example analyses' reports, and a page that lists them."""

from collections.abc import Iterator
from pathlib import Path

from empdyn.output.text import escape
from empdyn.pipeline.run import run
from empdyn.recovery.site.markup import Pages
from empdyn.spec.file import settings_of
from empdyn.toolchain.files import cache_folder, shipped


def add_examples(pages: Pages, reports: bool) -> None:
    """Without `reports`, the page shows the analysis files alone."""
    pages.add("examples.md", _blocks(pages, reports), "Example reports")


def analyses() -> list[Path]:
    return sorted(shipped("analyses").glob("*.yml"))


def _blocks(pages: Pages, reports: bool) -> Iterator[str]:
    yield "Each report comes from one analysis file and one command. [Reading a report](/docs/report.md) is the guide."
    for path in analyses():
        settings = settings_of(path, None)
        yield f"## {escape(settings.get('title', path.stem))}"
        # A batch makes many reports, so only its file is shown.
        if reports and not (settings.get("grid") or settings.get("each_group")):
            # The folder is kept, so that an analysis runs again only when it or the code has changed.
            report = run(path, out=cache_folder() / "examples" / path.stem)
            names = {f"examples/{path.stem}{document.suffix}": document for document in report.documents}
            pages.files |= {name: document.read_bytes() for name, document in names.items()}
            yield " · ".join(f"[The report as {name.rpartition('.')[2].upper()}]({name})" for name in names)
        yield f"```sh\nempdyn run analyses/{path.name}\n```"
        yield f"````yaml\n{path.read_text('utf-8').strip()}\n````"
