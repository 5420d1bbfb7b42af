"""Users' text stays text, as Quarto itself renders it."""

import csv
import html
import io
import re
import shutil
import subprocess

import pandas as pd
import pytest

from empdyn.output.front import front_matter
from empdyn.output.pages.remarks import paragraph
from empdyn.output.table import Table
from empdyn.output.text import escape, latex_text
from empdyn.pipeline.render import markdown_cell, render
from empdyn.spec.analysis import analysis_from

SECRET = "not-for-the-report"
AWKWARD = [
    *("a|b", "<b>x</b>", "*a* _b_", "@foo", "[a](b)", "$a$ b$", "`a`", "a\\b", "&amp;", "x^2^ ~y~", "a--b...", "#a"),
    *("{{< env EMPDYN_SECRET >}}", "{{{< env EMPDYN_SECRET >}}}", "<script>x</script>", "{#tbl-x}", 'x\' "y"'),
    *("1. one", "- two", "::: three", "(a) four", "A) five", "% six", "// seven", "= eight", "año", "![a](b)"),
]


@pytest.fixture(scope="module")
def documents():
    texts = [" ".join([start, *AWKWARD[index::3]]) for index, start in enumerate(["=", "/", "-"])]
    analysis = analysis_from({"title": texts[0], "subtitle": texts[1], "abstract": texts[2], "authors": AWKWARD[:15]})
    cells = []
    for index, text in enumerate(AWKWARD):
        table = Table(pd.DataFrame({text: [text]})).markdown()
        blocks = [escape(text), paragraph(text), table, f": Caption {escape(text)} {{#tbl-t{index}}}"]
        output = {"output_type": "display_data", "metadata": {}, "data": {"text/markdown": ["\n\n".join(blocks)]}}
        code = {"cell_type": "code", "source": "#| output: asis\n1", "outputs": [output], "execution_count": 1}
        cells += [markdown_cell(f"Part{index}."), code | {"metadata": {}}]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMPDYN_SECRET", SECRET)
        files, complaints = render(cells, front_matter(analysis), {}, ["html", "pdf"], "report")
    assert not complaints
    return files, texts


def check(page, texts):
    page = " ".join(page.split())
    assert SECRET not in page
    head, *parts = re.split(r"Part\d+\.", page)
    for text in [*texts, *AWKWARD[:15]]:
        assert text.replace(" ", "") in head.replace(" ", "")
    for text, part in zip(AWKWARD, parts, strict=True):
        assert part.count(text) >= 4, part


def test_html_shows_every_text_as_typed(documents):
    files, texts = documents
    page = files["report.html"].decode()
    assert SECRET not in page and "<script>x" not in page and "<b>x" not in page
    check(html.unescape(re.sub("<[^>]*>", "", page[page.index("<main") : page.index("</main>")])), texts)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_pdf_shows_every_text_as_typed(documents):
    files, texts = documents
    page = subprocess.run(["pdftotext", "-raw", "-", "-"], input=files["report.pdf"], capture_output=True, check=True)
    check(re.sub("[\u200b\u2060]", "", page.stdout.decode()), texts)


def test_exported_tables_hold_no_formula_or_markup():
    table = Table(pd.DataFrame({"=A1": ["+1+1", "@SUM(A1)", " -2+3", "<i>50% & $5_"], "n": [-1.5, 1 / 3, 2, 3]}))
    head, *rows = csv.reader(io.StringIO(table.csv()))
    assert [head[0], *(row[0] for row in rows)] == ["'=A1", "'+1+1", "'@SUM(A1)", "' -2+3", "<i>50% & $5_"]
    assert [float(row[1]) for row in rows] == [-1.5, 1 / 3, 2, 3]
    assert "&lt;i&gt;50% &amp; $5_" in table.html()
    assert r"\textless{}i\textgreater{}50\% \& \$5\_" in table.latex()


def test_latex_text_runs_no_command():
    assert latex_text("\\input{a}^^5c\n%") == (r"\textbackslash{}input\{a\}\textasciicircum{}\textasciicircum{}5c \%")
