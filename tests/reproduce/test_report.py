import json
import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import pytest

from reproduce import published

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


def test_the_audits_words_follow_the_records(reproduce, commit, monkeypatch):
    commit()
    text = " ".join(reproduce("audit", "--recorded").stdout.split())
    assert "we get 40.0 / 40.0 / 40.0" in text
    assert 'the paper is "gold regions only"' in text
    assert "That gives 66.7 / 50.0 / 57.1" in text
    assert "scorer is not public" in text

    standard = json.loads(reproduce("tables", "--recorded", "--json").stdout)["tables"]
    for number in (2, 3, 4, 5, 6):
        printed = getattr(published, f"TABLE{number}").values()
        for row, ours in zip(printed, standard[number - 1]["rows"], strict=True):
            for name, value in (ours["reproduced"] or {}).items():
                monkeypatch.setitem(row, name, value)
    text = " ".join(reproduce("audit", "--recorded").stdout.split())
    assert "the nearest to the paper is the standard one" in text
    assert "no other way to score that we tried explains" in text


def test_the_page_is_self_contained_and_keeps_a_file_name_as_text(reproduce, commit):
    commit(vectors=HOSTILE)
    assert reproduce("report", "--recorded").stdout == "report.html\n"
    page = Path("report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
    images = re.findall('base64,(.*?)"', page)
    assert [ElementTree.fromstring(b64decode(i)).tag[-3:] for i in images] == ["svg"] * 4
    assert all(f"Table {number}: " in page for number in range(1, 8))


def test_docs_are_refreshed_between_markers_and_nowhere_else(reproduce, commit):
    from markdown_it import MarkdownIt

    commit(vectors=HOSTILE)
    readme = Path("README.md")
    kept = "<!-- bench -->1<!-- /bench -->\n"
    name = "paper.genia.test.p.gold-regions-only"
    readme.write_text(
        f"{kept}P <!-- {name} -->0<!-- /{name} -->.\n<!-- table2 -->old<!-- /table2 -->"
    )
    assert "README.md" in reproduce("report", "--docs").stdout
    text = readme.read_text(encoding="utf-8")
    assert text.startswith(f"{kept}P <!-- {name} -->66.7<!-- /{name} -->.\n<!-- table2 -->\n\n|")
    assert "| Exhaustive Model | 93.2 | 64.0 | 77.1 | 40.0 | 40.0 | 40.0 |" in text

    results = Path("docs/results.md").read_text(encoding="utf-8")
    rendered = MarkdownIt("commonmark").render(results)
    assert not re.search('<script|<em>|href="c"', rendered)
    images = re.findall('src="(.*?)"', rendered)
    assert [Path("docs", image).is_file() for image in images] == [True] * 4
    assert reproduce("report", "--docs").stdout == ""  # nothing left to change


@pytest.mark.parametrize("name", ["paper.genia.test.x", "tuned.genia.test.f"])
def test_a_marker_without_a_figure_is_refused(reproduce, commit, name):
    commit()
    Path("README.md").write_text(f"<!-- {name} -->0<!-- /{name} -->")
    assert name in reproduce("report", "--docs", status=1).stderr


def test_a_report_needs_the_full_model(reproduce, commit):
    commit("inside")
    assert "no finished run" in reproduce("report", "--recorded", status=1).stderr
