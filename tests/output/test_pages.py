"""The printed page, measured: nothing runs off it and nothing is printed over anything else."""

import re
import shutil
import subprocess
import zipfile
from dataclasses import replace
from io import BytesIO
from itertools import combinations

import pandas as pd
import pytest
from output.made import result_of

from empdyn.base.findings import Finding
from empdyn.output.front import front_matter
from empdyn.output.notation import Notation
from empdyn.output.page import Page
from empdyn.output.pages import law, summary
from empdyn.output.pages.remarks import remarks
from empdyn.output.pages.verdict import checks, verdict
from empdyn.output.table import Table
from empdyn.pipeline.render import markdown_cell, render
from empdyn.toolchain.files import files_under

MARGIN = 2.4 / 2.54 * 72


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    """Ten states, one with twenty terms and the constants for a table of seventy rows."""
    states = [f"Population{index}" for index in range(10)]
    terms = {states[0]: [f"{states[n % 10]}^2*sin({n}*{states[1]})" for n in range(2, 22)]}
    terms |= {
        state: [f"{state}*{other}" for other in states[: 5 + index % 2]] for index, state in enumerate(states[1:], 1)
    }
    numbers = iter(range(1, 71))
    laws = {state: " + ".join(f"c{next(numbers)}*{term}" for term in own) for state, own in terms.items()}
    result = result_of(laws, {f"c{n}": (-1) ** n * n * 1.2345e-5 for n in range(1, 71)}, error=3e-7)
    folder = tmp_path_factory.mktemp("page")
    page = Page(result.series, result.analysis, ["pdf", "png"], folder)
    wide = Table(pd.DataFrame({f"Heading {n}": ["W" * 60, "words " * 20, 1e-5] for n in range(6)}), "wide", "Wide.")
    text = page.markdown(
        summary.first_page(result, checks(result, page.names), None, page.names),
        law.statement(result, page.names),
        law.constants(result, page.names),
        wide,
    )
    formats = ["pdf", "html", "latex", "docx"]
    files, complaints = render([markdown_cell(text)], front_matter(result.analysis), files_under(folder), formats, "r")
    assert not complaints
    return files


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_nothing_is_clipped_or_overprinted(documents):
    listing = subprocess.run(
        ["pdftotext", "-bbox", "-", "-"], input=documents["r.pdf"], capture_output=True, check=True
    )
    estimates = 0
    for page in listing.stdout.decode().split("<page ")[1:]:
        width, height = map(float, re.match(r'width="(.*?)" height="(.*?)"', page).groups())
        found = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', page)
        words = [(*map(float, box), text) for *box, text in found]
        assert all(MARGIN - 4 < x0 and x1 < width - MARGIN + 4 and y1 < height - 15 for x0, _, x1, y1, _ in words)
        # Mathematics stacks its parts on purpose, so only words of prose and tables are held apart.
        plain = [word for word in words if re.fullmatch(r"[A-Za-z\u200b]{2,}", word[4])]
        for first, second in combinations(plain, 2):
            across = min(first[2], second[2]) - max(first[0], second[0])
            assert across < 1 or abs(first[1] - second[1]) > 4, (first, second)
        estimates += sum(word[4] == "to" for word in words)
    assert estimates >= 70
    assert "every" in re.findall(r">(\w+)<", listing.stdout.decode().split("<page ")[1]), "the verdict is on page 1"


def test_the_html_needs_no_network(documents):
    page = documents["r.html"].decode()
    assert "<math" in page and not re.search(r'<(script|link|img)[^>]+(src|href)="(?!data:)', page)


def test_latex_and_word_get_their_own_figures_and_equations(documents):
    source = documents["r.tex"].decode()
    assert "figures/fit.pdf" in source and r"\underset" in source
    with zipfile.ZipFile(BytesIO(documents["r.docx"])) as archive:
        assert any(name.endswith(".png") for name in archive.namelist())
        assert b"<m:oMathPara>" in archive.read("word/document.xml")


@pytest.mark.parametrize(
    ("findings", "error", "headline"),
    [
        ((), 0.01, "passed every check"),
        ((Finding("kind", "info", "A remark."),), 0.01, "passed every check"),
        ((), 5.0, "with reservations"),
        ((Finding("new", "warning", "Odd. Look."),), 0.01, "with reservations"),
        ((Finding("unidentified", "warning", "Loose. Fix one."),), 0.01, "provisional"),
        ((Finding("misfit", "warning", "Off. Add a term."),), 0.01, "Do not rely"),
    ],
)
def test_the_verdict_follows_the_worst_check(findings, error, headline):
    result = replace(result_of({"x": "a*x"}, {"a": -1}, error), findings=findings)
    made = checks(result, Notation.of_model(result.model))
    assert headline in verdict(made)[0]
    assert all(each.advice for each in made if each.outcome != "passed")


def test_findings_that_differ_only_in_a_name_are_told_once():
    text = remarks(Finding("rough", "info", f'"{name}" is rough. Try `kind: sde`.') for name in "xyz")
    assert text == "“x” is rough. Try `kind: sde`. The same holds for “y” and “z”."
