"""The website, as plain `quarto render` builds it, in headless Chromium with no network."""

import os
import re
import shutil
import sys
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urldefrag, urljoin, urlparse

import pytest
import yaml

import empdyn
from empdyn.errors import EmpdynError
from empdyn.recovery.results import Saved
from empdyn.recovery.site import reference, speed
from empdyn.recovery.site.benchmarks import add_benchmarks
from empdyn.recovery.site.build import build, copy_sources
from empdyn.recovery.site.markup import Pages
from empdyn.recovery.site.measured import Measured, everything_measured
from empdyn.recovery.suite import load_suite
from empdyn.spec.analysis import dotted_keys
from empdyn.toolchain.quarto import quarto

ROOT = Path(__file__).parents[2]
PHONE = {"width": 360, "height": 740}
INSPECT = """() => ({
    overflow: document.documentElement.scrollWidth - innerWidth,
    raw: [...document.querySelectorAll('span.math')].filter(span => !span.querySelector('math')).length,
    flat: [...document.querySelectorAll('main math')]
        .filter(m => m.checkVisibility() && !m.getBoundingClientRect().height).length,
    text: parseFloat(getComputedStyle(document.querySelector('main')).fontSize),
})"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    copy_sources(root)
    # The examples take most of the time, and tests/pipeline runs them. One is enough to test how they are included.
    script = root / "recovery" / "site" / "generate.py"
    only = "import empdyn.recovery.site.examples as e\nevery = e.analyses()\ne.analyses = lambda: every[:1]\n"
    script.write_text(only + script.read_text())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUARTO_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(Path(empdyn.__file__).parents[1]), prepend=os.pathsep)
        (root / "log.txt").write_text(quarto(["render"], root), "utf-8")
    return root / "_site"


def test_quarto_has_no_warning(site):
    assert not set(re.findall(r".*(?:WARN|Could not convert TeX).*", (site.parent / "log.txt").read_text("utf-8")))


class Links(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.addresses, self.anchors = [], {""}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.addresses += [given[key] for key in ("href", "src") if given.get(key)]
        self.anchors.add(given.get("id"))


def test_no_link_is_broken_even_under_a_subfolder(site):
    pages = {path.relative_to(site).as_posix(): Links(path) for path in site.rglob("*.html")}
    assert {"index.html", "docs/library.html", "pages/benchmarks.html", "pages/suites/odes/odebench.html"} <= set(pages)
    assert any(name.startswith("pages/examples/") for name in pages)
    broken = []
    for name, page in pages.items():
        for address in (each for each in page.addresses if not urlparse(each).scheme):
            path, anchor = urldefrag(unquote(urljoin(f"/project/{name}", address)))
            target = path.removeprefix("/project/") or "index.html"
            found = path.startswith("/project/") and (site / target).is_file()
            if not found or (target in pages and anchor not in pages[target].anchors):
                broken.append((name, address))
    assert not broken


def test_every_page_works_offline_at_the_width_of_a_phone(site):
    playwright = pytest.importorskip("playwright.sync_api")
    handler = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=site)) as server,
        playwright.sync_playwright() as driver,
    ):
        Thread(target=server.serve_forever, daemon=True).start()
        home, faults, formulas = f"http://127.0.0.1:{server.server_port}/", [], 0
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=PHONE)
        page.route(re.compile(rf"^(?!{re.escape(home)})"), lambda route: route.abort())
        page.on("requestfailed", lambda request: request.url.startswith(home) or faults.append((page.url, request.url)))
        page.on("console", lambda message: message.type == "error" and faults.append((page.url, message.text)))
        page.on("pageerror", lambda error: faults.append((page.url, str(error))))
        for path in sorted(site.rglob("*.html")):
            page.goto(home + path.relative_to(site).as_posix())
            seen = page.evaluate(INSPECT)
            formulas += page.locator("math").count()
            if seen["overflow"] > 1 or seen["raw"] or seen["flat"] or seen["text"] < 14:
                faults.append((page.url, seen))
        server.shutdown()
    assert formulas > 100
    assert not faults


def test_the_sidebar_lists_the_whole_manual():
    manual = yaml.safe_load((ROOT / "_quarto.yml").read_text())["website"]["sidebar"][0]["contents"]
    listed = [name for section in manual for name in section["contents"]]
    assert sorted(listed) == sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))


def test_pages_show_the_saved_numbers_with_losses_and_keep_text_inert():
    def saved(*passes):
        rows = [
            {"system": "solow", "seed": seed, "noise": 0.05, "kind": "ode", "equations": {"k": "0.123 - 0.04*k"}}
            | ({"failure": "<b>{{< env HOME >}}"} if passed is None else {"generalization": passed})
            for seed, passed in enumerate(passes)
        ]
        return Saved(command="empdyn recovery", date="", code="", versions={}, hardware="An abacus", rows=rows)

    pages = Pages()
    add_benchmarks(
        pages, [Measured(load_suite("tuning"), {"empdyn": saved(False, None), "operon": saved(True, False)})]
    )
    suite, systems = (pages.files[f"{folder}/tuning.md"].decode() for folder in ("suites/odes", "systems"))
    assert "0.5 of 1" in suite and "An abacus" in suite and "No results are saved for ceiling" in suite
    assert re.search(r"What empdyn misses.*solow.*2 of 2.*operon \(1\)", suite, re.DOTALL)
    assert "&lt;b&gt;{{&lt; env" in suite and "{{<" not in suite + systems
    assert "0.123" in systems and "figures/tuning-system-solow.svg" in pages.files


def test_the_website_needs_neither_results_nor_outside_data(tmp_path, monkeypatch):
    monkeypatch.setenv("EMPDYN_OUTSIDE_DATA", str(tmp_path))
    pages = Pages()
    add_benchmarks(pages, everything_measured(tmp_path))
    assert b"not run" in pages.files["_headline.md"]
    odebench = [each for each in everything_measured(ROOT / "recovery" / "results") if each.suite.name == "odebench"]
    add_benchmarks(pages, odebench)
    assert b"was absent" in pages.files["systems/odebench.md"]


def test_a_folder_with_the_users_own_page_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(EmpdynError, match="not written by empdyn"):
        build(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["index.html"]


def test_the_library_reference_is_current():
    remedy = "Run: python -m empdyn.recovery.site.reference > docs/library.md"
    assert (ROOT / "docs" / "library.md").read_text("utf-8") == reference.page(), remedy


def test_the_speed_page_is_current():
    remedy = "Run: python -m empdyn.recovery.site.speed > docs/speed.md"
    assert (ROOT / "docs" / "speed.md").read_text("utf-8") == speed.page(), remedy


def test_the_table_for_r_users_names_only_what_exists():
    ours = " ".join(re.findall(r"(?m)^\|[^|]*\|(.*)\|$", (ROOT / "docs" / "r-package.md").read_text("utf-8")))
    assert set(re.findall(r"`empdyn\.(\w+)", ours)) <= set(empdyn.__all__)
    assert all(
        hasattr(empdyn.Result, name) or name in empdyn.Result.__annotations__
        for name in re.findall(r"`result\.(\w+)", ours)
    )
    keys = {
        name
        for name in re.findall(r"`([a-z_]+\.[a-z_]+|[a-z_]+(?=:))", ours)
        if not name.startswith(("empdyn.", "result."))
    }
    assert keys and keys <= set(dotted_keys())
