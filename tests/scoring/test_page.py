"""The page of errors, in a real browser."""

import os
import shutil
from importlib.util import find_spec

import pytest

from deepexhaustive import Document, Mention, score
from deepexhaustive.documents import from_tokens

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
WORDS = ["the", "IL-2", "gene", "in", "T", "cells"]
RIGHT = [(1, 2, "protein"), (1, 3, "DNA"), (4, 6, "cell")]
WRONG = [
    [(1, 3, "DNA"), (4, 6, "cell")],
    [*RIGHT, (0, 1, "cell")],
    [(1, 2, "protein"), (1, 3, "RNA"), (5, 6, "cell")],
    RIGHT,
]


@pytest.fixture(scope="module")
def browser():
    if not (BROWSER and find_spec("playwright")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "needs Chromium and Playwright"
        )
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report's page. It may load nothing else, and must run without a complaint."""
    page, events = browser.new_page(offline=True), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))
    path = tmp_path / "errors.html"

    def show(report):
        path.write_text(report.as_html(), encoding="utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("output:not(:empty)")
        return page

    yield show
    page.close()
    assert events == [path.as_uri()]


def report(copies=1):
    gold, predicted = ([(WORDS, spans) for spans in side] for side in ([RIGHT] * 4, WRONG))
    return score([from_tokens("d", gold)] * copies, [from_tokens("d", predicted)] * copies)


def texts(page, selector):
    return page.locator(f"{selector}:visible").all_text_contents()


def test_each_sentence_with_an_error_shows_gold_against_predicted(show):
    page = show(report())
    assert texts(page, "article p") == [" ".join(WORDS)] * 6
    gold, predicted = page.locator("article").first.locator("p").all()
    assert texts(gold, "mark[data-type=DNA] > mark.wrong[data-type=protein]") == ["IL-2"]
    assert texts(predicted, "mark") == ["IL-2 gene", "T cells"]
    assert texts(predicted, "mark.wrong") == []


def test_errors_are_filtered_by_kind_and_type(show):
    page = show(report())
    assert (texts(page, "output"), len(texts(page, "li"))) == (["4 errors"], 4)
    page.get_by_label("Type").select_option(label="cell (2)")
    assert texts(page, "li") == ["spurious the cell", "wrong boundary T cells cell → cells cell"]
    page.get_by_label("Kind").select_option(label="wrong boundary (1)")
    assert (texts(page, "output"), len(texts(page, "article"))) == (["1 error"], 1)
    assert texts(page, "mark.wrong") == ["T cells", "cells"]
    page.get_by_label("Type").select_option(label="RNA (1)")
    assert (texts(page, "output"), texts(page, "article")) == (["0 errors"], [])
    page.get_by_label("Kind").select_option(label="all")
    assert texts(page, "mark.wrong") == ["IL-2 gene"] * 2


def test_a_users_text_stays_text(show):
    text = "</script><img src=x onerror=alert(1)> $types \"'&amp;<!--"
    gold = Document(text, text, (Mention(0, len(text), text),))
    page = show(score([gold], [Document("", text)]))
    assert texts(page, "article p") == [text, text]
    assert texts(page, "h2") == texts(page, "q") == [text]
    assert page.locator("mark").get_attribute("data-type") == text
    page.get_by_label("Type").select_option(label=f"{text} (1)")
    assert (texts(page, "output"), page.locator("img").count()) == (["1 error"], 0)


def test_of_5000_errors_only_those_in_view_are_laid_out(show):
    page = show(report(copies=1250))
    assert page.text_content("output") == "5,000 errors"
    page.select_option("#kind", label="missed (1,250)")
    assert page.text_content("output") == "1,250 errors"
    laid_out = "all => all.filter(p => p.checkVisibility({contentVisibilityAuto: true})).length"
    assert page.eval_on_selector_all("article p", laid_out) < 200
