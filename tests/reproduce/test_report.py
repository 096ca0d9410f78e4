"""The audit, the HTML report and the generated docs."""

import json
import re
from base64 import b64decode
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from reproduce.beyond.audit import (
    FULL_MODEL,
    HEADLINE_ROW,
    Audit,
    DevCounts,
    load_counts,
    rank_hypotheses,
    save_counts,
)
from reproduce.beyond.diagnostic import GOLD_REGIONS, PROTOCOLS, STANDARD, Hypothesis
from reproduce.beyond.report import report_page
from reproduce.experiment import Options
from reproduce.render import markdown
from reproduce.tables import TABLES
from tests.browser import DESKTOP, PHONE, chromium, hidden_cells, tab

HOSTILE = "<script>alert(1)</script>|*a*_[b](c)```#9"


def test_the_audit_ranks_all_protocols_over_each_distinct_row(reproduce, everything):
    protocols = json.loads(reproduce("audit", "--recorded", "--json").stdout)["protocols"]
    distances = [protocol["distance"] for protocol in protocols]
    assert distances == sorted(distances)
    assert (len(protocols), len(protocols[0]["rows"])) == (8, 1 + 4 + 5 + 4 + 3 + 6)
    gaps = [
        abs(r["published"][k] - r["reproduced"][k]) for r in protocols[0]["rows"] for k in "prf"
    ]
    assert distances[0] == pytest.approx(sum(gaps) / len(gaps), abs=1e-3)


def test_the_audits_words_follow_the_records(reproduce, commit):
    commit(guesses=[(0, 1, "protein", 0.9), (7, 9, "DNA", 0.9)])
    commit(
        recipe="audit",
        guesses=[(0, 1, "protein", 0.9), (0, 3, "DNA", 0.9), (4, 6, "cell_type", 0.9)],
    )
    text = " ".join(reproduce("audit", "--recorded").stdout.split())
    assert "a precision of 50.0 and an F of 28.6 on GENIA" in text
    assert "we fitted the number of epochs" in text

    commit(recipe="audit", guesses=[(0, 1, "protein", 0.9)])
    text = " ".join(reproduce("audit", "--recorded").stdout.split())
    assert "does not explain most of the distance" in text
    assert "Table 2, Exhaustive Model: recall 25.0 against 64.0" in text


def test_the_hypothesis_is_chosen_on_dev_alone(make_record):
    early = make_record(guesses=[(0, 1, "protein", 0.9)])
    early = replace(early, settings=replace(early.settings, epochs=1))
    late = make_record()
    late = replace(late, settings=replace(late.settings, epochs=3))
    runs = [DevCounts.of(FULL_MODEL, False, early), DevCounts.of(FULL_MODEL, True, late)]
    printed = {
        FULL_MODEL: GOLD_REGIONS.score(GOLD_REGIONS.count(FULL_MODEL, late)),
        HEADLINE_ROW: STANDARD.score(STANDARD.count(HEADLINE_ROW, early)),
    }
    (best, fit), *others = rank_hypotheses(printed, runs).items()
    assert (best, fit.distance) == (Hypothesis(3, True, GOLD_REGIONS), 0)
    assert len(others) == 15


def test_saved_counts_give_the_scores_of_their_record(commit, make_record):
    record = make_record(noise=0.3)
    save_counts([DevCounts.of(FULL_MODEL, False, record)])
    (counts,) = load_counts()
    for protocol in PROTOCOLS:
        assert counts.score(protocol) == protocol.score(protocol.count(FULL_MODEL, record))


def test_the_page_is_self_contained_and_keeps_a_file_name_as_text(reproduce, commit, everything):
    commit(vectors=HOSTILE)
    assert reproduce("report", "--recorded").stdout == "report.html\n"
    page = Path("report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
    images = re.findall('base64,(.*?)"', page)
    assert [ElementTree.fromstring(b64decode(i)).tag[-3:] for i in images] == ["svg"] * 10
    assert all(f"Table {number}: " in page for number in range(1, 8))


# The height on the screen of a plot's 9-point labels.
LABEL_PIXELS = "all => all.map(image => 12 * image.width / image.naturalWidth)"


def test_the_report_can_be_read_on_a_phone_and_leads_from_claims_to_tables(reproduce, everything):
    with chromium() as browser, tab(browser, Path("shown.html").absolute()) as show:
        reproduce("report", "--recorded")
        for width in (320, PHONE, 800, DESKTOP):
            page = show(Path("report.html").read_text(encoding="utf-8"), width)
            assert (page.locator("table").count() > 20, hidden_cells(page)) == (True, [])
            assert page.eval_on_selector("nav", "nav => nav.scrollWidth <= innerWidth")
            assert min(page.eval_on_selector_all("img", LABEL_PIXELS)) > 10
        assert page.get_by_text("hides most false positives").first.bounding_box()["y"] < 400
        page.get_by_role("link", name="Characters help").click()
        assert page.locator(":target").text_content().startswith("Table 6: ")


def test_docs_are_refreshed_between_markers_and_nowhere_else(reproduce, commit):
    from markdown_it import MarkdownIt

    commit(vectors=HOSTILE)
    commit(recipe="audit")
    readme = Path("README.md")
    kept = "<!-- bench -->1<!-- /bench -->\n"
    name = "paper.genia.test.p.gold-regions-only"
    readme.write_text(
        f"{kept}P <!-- {name} -->0<!-- /{name} -->.\n<!-- headline -->old<!-- /headline -->"
    )
    assert "README.md" in reproduce("report", "--docs").stdout
    text = readme.read_text(encoding="utf-8")
    assert text.startswith(f"{kept}P <!-- {name} -->66.7<!-- /{name} -->.\n<!-- headline -->\n\n|")
    assert "| Ours, standard scoring | 40.0 | 40.0 | 40.0 |" in text

    results = Path("docs/results.md").read_text(encoding="utf-8")
    rendered = MarkdownIt("commonmark").render(results)
    assert not re.search('<script|<em>|href="c"', rendered)
    images = re.findall('src="(.*?)"', rendered)
    assert [Path("docs", image).is_file() for image in images] == [True] * 4
    assert reproduce("report", "--docs").stdout == ""  # nothing left to change


@pytest.mark.parametrize("name", ["paper.genia.test.x", "tuned.genia.test.f"])
def test_a_marker_without_a_figure_is_refused(reproduce, commit, name):
    commit()
    commit(recipe="audit")
    Path("README.md").write_text(f"<!-- {name} -->0<!-- /{name} -->")
    assert name in reproduce("report", "--docs", status=1).stderr


def test_the_report_counts_the_parameters_of_the_runs_that_recorded_them(commit):
    commit(parameters={"total": 1234, "words": 1000, "lstm": 200, "head": 34})
    commit("inside")
    commit(recipe="audit")
    page = markdown(report_page(Audit(TABLES, Options(recorded=True))))
    table = page.partition("## Parameters")[2].partition("## Runs")[0]
    assert ("| genia | 1,000 | 0 | 200 | 34 | 1,234 |" in table, "inside" in table) == (True, False)


def test_a_report_needs_the_full_model(reproduce, commit):
    commit("inside")
    assert "no finished run" in reproduce("report", "--recorded", status=1).stderr


def test_the_readmes_table_has_the_range_of_seeds_and_a_marked_diagnostic(reproduce, commit):
    commit(seed=1)
    commit(seed=2, guesses=[(0, 1, "protein", 0.9)])
    commit(recipe="audit")
    names = ("headline", "paper.genia.test.f.range")
    Path("README.md").write_text("".join(f"<!-- {name} --><!-- /{name} -->" for name in names))
    reproduce("report", "--docs")
    text = Path("README.md").read_text(encoding="utf-8")
    assert "| Ours, standard scoring | 70.0 | 30.0 | 36.7 | 33.3–40.0 | 2 |" in text
    assert "| Diagnostic (not comparable with other papers) |" in text
    assert "-->33.3 to 40.0<!--" in text
