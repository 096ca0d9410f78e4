"""The page of errors and that of tagged text, in a real browser."""

import colorsys
from dataclasses import replace
from itertools import combinations

import pytest

from deepexhaustive import Document, Mention, score, write
from deepexhaustive.boxes import colour
from deepexhaustive.documents import from_tokens
from tests.browser import DESKTOP, PHONE, chromium, hidden_cells, tab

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
    with chromium() as launched:
        yield launched


@pytest.fixture
def show(browser, tmp_path):
    with tab(browser, tmp_path / "page.html") as show:
        yield show


@pytest.fixture(params=["tagged", "errors", "notebook"])
def drawn(request, tmp_path):
    """A document's mentions as HTML, in each of the places that draw them."""

    def draw(document):
        if request.param == "errors":
            return score([document], [Document(document.id, document.text)]).as_html()
        if request.param == "notebook":
            return '<meta charset="utf-8">' + document._repr_html_()
        write([document], tmp_path / "tagged.html")
        return (tmp_path / "tagged.html").read_text("utf-8")

    return draw


def annotated(text, *mentions):
    found = (Mention(text.index(m), text.index(m) + len(m), type_) for m, type_ in mentions)
    return Document("d", text, tuple(found))


def report(copies=1):
    gold, predicted = ([(WORDS, spans) for spans in side] for side in ([RIGHT] * 4, WRONG))
    return score([from_tokens("d", gold)] * copies, [from_tokens("d", predicted)] * copies)


def texts(page, selector):
    return page.locator(f"{selector}:visible").all_text_contents()


def test_each_sentence_with_an_error_shows_gold_against_predicted(show):
    page = show(report().as_html())
    assert texts(page, "article p") == [" ".join(WORDS)] * 6
    gold, predicted = page.locator("article").first.locator("p").all()
    assert texts(gold, "mark[data-type=DNA] > mark.wrong[data-type=protein]") == ["IL-2"]
    assert texts(predicted, "mark") == ["IL-2 gene", "T cells"]
    assert texts(predicted, "mark.wrong") == []


def test_errors_are_filtered_by_kind_and_type(show):
    page = show(report().as_html())
    assert (texts(page, "output"), len(texts(page, "li"))) == (["4 errors"], 4)
    page.get_by_label("Type", exact=True).select_option(label="cell (2)")
    kinds = ["all (2)", "missed (0)", "spurious (1)", "wrong type (0)", "wrong boundary (1)"]
    assert page.locator("#kind option").all_text_contents() == kinds
    assert texts(page, "li") == ["spurious the cell", "wrong boundary T cells cell → cells cell"]
    page.get_by_label("Kind").select_option(label="wrong boundary (1)")
    assert (texts(page, "output"), len(texts(page, "article"))) == (["1 error"], 1)
    assert texts(page, "mark.wrong") == ["T cells", "cells"]
    page.get_by_label("Type", exact=True).select_option(label="RNA (0)")
    assert (texts(page, "output"), texts(page, "article")) == (["0 errors"], [])
    page.get_by_label("Kind").select_option(label="all (1)")
    assert texts(page, "mark.wrong") == ["IL-2 gene"] * 2


def test_errors_that_a_filter_leaves_out_look_neither_chosen_nor_correct(show):
    page = show(report().as_html())
    page.get_by_label("Kind").select_option("wrong%20type")
    looks = "mark => getComputedStyle(mark).border.split(' rgb')[0]"
    sentence = page.locator("article:visible")
    marks = [sentence.locator(f"mark[data-type={t}]").first for t in ("protein", "DNA", "cell")]
    assert [mark.evaluate(looks) for mark in marks] == ["1px solid", "2px solid", "2px dashed"]


def search(page, query):
    """The page's answer to a query, as lines."""
    page.get_by_label("Search").fill(query)
    return texts(page, "#answer p")


# Each query, with the hits that it should have in one text of all these and of `NO_HITS`.
HITS = {
    "HeLa": ["HeLa", "HELA"],
    "Tat": ["Tat"],
    "CHO": ["CHO"],
    "IL-2": ["IL-2", "IL 2", "IL2", "IL - 2", "il–2"],
    "IL-11": ["IL11"],
    "NFkappaB": ["NF-kappa B", "NF kappa B", "NF-kappaB"],
    "CD4+": ["CD4+", "CD4 +"],
    "HLA-A*02(01)": ["HLA-A*02 ( 01 )"],
    "Straße": ["STRASSE", "Straße"],
    "café": ["cafe\u0301"],
    "fibrin": ["ﬁbrin", "fi\u00adbrin"],
    "東京": ["東京"],
}
NO_HITS = "😀 chelator, each other, activation state, T at, IL-21, IL-2R, IL-1-1, CD4, cafe, cafés"


def test_the_search_finds_and_marks_whole_words_in_any_spelling(show):
    text = ", ".join([NO_HITS, *(hit for hits in HITS.values() for hit in hits)]) + "都"
    page = show(score(*[[Document("d", text)]] * 2).as_html())
    same = {"IL 2": "IL-2", "il2": "IL-2", "NF-kappa B": "NFkappaB", "STRASSE": "Straße"}
    for query in (*HITS, *same):
        search(page, query)
        assert texts(page, ".hit") == HITS[same.get(query, query)], query
        assert "".join(texts(page, "article p")) == text


def test_a_star_finds_part_of_a_word(show):
    page = show(report().as_html())
    assert search(page, "cell") == [
        "“cell” does not occur in the text as a whole word. Add * to find part of a word."
    ]
    assert search(page, "cell*")[0].startswith("“cell*” occurs 4 times")
    assert search(page, "*ell")[0].startswith("“*ell” does not occur")


def test_the_search_counts_only_the_errors_that_overlap_the_word(show):
    page = show(report().as_html())
    assert search(page, "T cells") == [
        "“T cells” occurs 4 times, in 4 sentences. It is part of an error once.",
        "Gold: cell (4)",
        "Predicted: cell (3), partly cell (1)",
    ]
    assert (texts(page, "output"), len(texts(page, "article"))) == (["1 error"], 4)
    assert texts(page, "li") == ["wrong boundary T cells cell → cells cell"]
    assert search(page, "IL2")[1:] == [
        "Gold: protein (4)",
        "Predicted: protein (3), inside a longer DNA (1)",
    ]
    assert texts(page, "li b") == ["missed", "wrong type"]
    assert search(page, "") == texts(page, ".hit") == []
    assert (texts(page, "output"), len(texts(page, "article"))) == (["4 errors"], 3)


def test_a_word_that_is_always_right_and_one_that_is_absent_are_each_told(show):
    gold = [annotated("HeLa grows.", ("HeLa", "line"))]
    page = show(score(gold, gold).as_html())
    assert search(page, "HeLa") == [
        "“HeLa” occurs once, in 1 sentence. It is never part of an error.",
        "Gold: line (1)",
        "Predicted: line (1)",
    ]
    assert texts(page, "mark .hit") == ["HeLa"]
    assert search(page, "grows")[1:] == ["Gold: no mention (1)", "Predicted: no mention (1)"]
    assert search(page, "Jurkat") == ["“Jurkat” does not occur in the text."]
    assert texts(page, "article") == []
    assert search(page, "d") == ["“d” is the id of a document with 1 sentence."]


def test_the_filters_survive_a_reload_and_say_what_they_hide(show):
    page = show(report().as_html())
    search(page, "cells")
    page.get_by_label("only errors").check()
    page.get_by_label("Type", exact=True).select_option(label="cell (1)")
    page.reload()
    assert (len(texts(page, "article")), texts(page, ".hit")) == (1, ["cells"] * 2)
    assert texts(page, "#answer p")[-1] == "The filters hide 3 sentences."
    assert [page.input_value(control) for control in ("#search", "#type")] == ["cells", "cell"]


def test_a_search_replaces_a_clicked_error(show):
    page = show(report().as_html())
    page.get_by_text("Most frequent errors").click()
    page.get_by_role("link", name="IL-2", exact=True).click()
    page.get_by_role("button").wait_for()
    search(page, "the")
    assert (texts(page, "li"), texts(page, "button")) == (["spurious the cell"], [])


def test_an_address_with_an_unknown_filter_shows_the_whole_page(show):
    page = show(report().as_html())
    for address in ("mention=x", "mention=%25", "mention=gold:%25:%E0", "kind=x&type=%"):
        page.evaluate("address => location.hash = address", address)
        page.reload()
        assert (texts(page, "output"), texts(page, "button")) == (["4 errors"], []), address


def test_the_plot_has_a_point_for_each_threshold(show):
    gold = annotated("a b c", ("a", "x"), ("b", "x"))
    scored = (Mention(0, 1, "x", score=0.9), Mention(4, 5, "x", score=0.3))
    found = [replace(gold, mentions=scored)]
    page = show(score([gold], found).with_thresholds(found, 0.25).as_html(), 320)
    page.get_by_text("Precision and recall at each threshold").click()
    points = page.locator("circle title").all_text_contents()
    assert {"Precision 50.00 at 0.3", "Precision 100.00 at 0.35", "Recall 0.00 at 0.95"} < {*points}
    assert len(points) == 3 * 19 - 1  # without predictions, there is no precision
    assert (texts(page, "td").count("0.25 (in use)"), hidden_cells(page)) == (1, [])


def test_a_click_on_a_frequent_error_shows_as_many_as_it_counts(show):
    gold = [from_tokens("d", [(WORDS, RIGHT)] * 4)]
    found = [[], [(1, 2, "RNA")], [(0, 2, "protein")], RIGHT]
    page = show(score(gold, [from_tokens("d", [(WORDS, spans) for spans in found])]).as_html())
    page.get_by_label("Kind").select_option("spurious")
    page.get_by_text("Most frequent errors").click()
    row = page.locator("tr:visible", has=page.get_by_text("IL-2", exact=True)).first
    assert texts(row, "td") == ["IL-2", "protein", "3", "1", "1", "1"]
    row.get_by_role("link").click()
    page.get_by_role("button").wait_for()
    page.reload()
    assert texts(page, "li b") == ["missed", "wrong type", "wrong boundary"]
    page.get_by_role("button").click()
    assert len(texts(page, "li")) == 9


@pytest.mark.parametrize("width", [DESKTOP, PHONE, 320])
def test_the_errors_begin_on_the_first_screen_and_the_scores_fit_it(show, width):
    types = ["DiseaseOrPhenotypicFeature", "GeneOrGeneProduct", "ChemicalEntity", *"abcdefg"]
    gold, predicted = ([(WORDS, [(start, 3, t)]) for t in types] for start in (1, 2))
    page = show(score([from_tokens("d", gold)], [from_tokens("d", predicted)]).as_html(), width)
    assert page.locator("li").first.bounding_box()["y"] < 600
    for summary in page.locator("summary").all():
        summary.click()
    assert (len(texts(page, "table")), hidden_cells(page)) == (4, [])


@pytest.mark.parametrize(
    ("gold", "mine", "heading"),
    [
        ("data/gold.jsonl", "out/mine.jsonl", "Errors of mine.jsonl on gold.jsonl"),
        ("data/test.jsonl", "out/test.jsonl", "Errors of out/test.jsonl on data/test.jsonl"),
    ],
)
def test_the_title_has_file_names_without_paths(cli, show, tmp_path, gold, mine, heading):
    files = tmp_path / gold, tmp_path / mine
    for path, spans in zip(files, (RIGHT, []), strict=True):
        path.parent.mkdir()
        write([from_tokens("d", [(WORDS, spans)])], path)
    cli("score", *files, "--html", tmp_path / "errors.html")
    html = (tmp_path / "errors.html").read_text("utf-8")
    assert html == score(*files).as_html()
    page = show(html)
    assert [page.title()] == texts(page, "h1") == [heading]


# The left edge of the first occurrence of each of some words.
LEFT_EDGES = """(paragraph, words) => words.map(word => {
    const nodes = document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT), range = new Range();
    while (!nodes.nextNode().data.includes(word));
    const start = nodes.currentNode.data.indexOf(word);
    range.setStart(nodes.currentNode, start);
    range.setEnd(nodes.currentNode, start + word.length);
    return range.getBoundingClientRect().left;
})"""


@pytest.mark.parametrize(
    ("text", "mentions", "left_to_right"),
    [
        ("דוד כהן came to the town of عمان الكبرى", ["דוד", "عمان"], "כהן דוד came الكبرى عمان"),
        ("He met שר דוד לוי 3 times", ["דוד", "לוי", "דוד לוי"], "He לוי דוד שר times"),
        ("IBM Israel פתחה את חברת AOL שלה", ["Israel", "חברת AOL"], "שלה AOL חברת פתחה IBM Israel"),
    ],
    ids=["first word", "nested", "right to left"],
)
def test_a_box_around_right_to_left_words_is_whole(show, drawn, text, mentions, left_to_right):
    page = show(drawn(annotated(text, *((mention, "NAME") for mention in mentions))))
    pieces = page.eval_on_selector_all("mark", "all => all.map(m => m.getClientRects().length)")
    assert pieces == [1] * len(mentions)
    edges = page.locator("p[dir]").first.evaluate(LEFT_EDGES, left_to_right.split())
    assert edges == sorted(edges)


def test_each_paragraph_has_the_direction_of_most_of_its_words(show, tmp_path):
    text = "דוד went home.\n\nPlain.\nIBM פתחה סניף\n1\nThe end"
    write([Document("notes", text)], path := tmp_path / "tagged.html")
    page = show(path.read_text("utf-8"))
    assert [p.get_attribute("dir") for p in page.locator("p").all()] == ["ltr", "rtl", "ltr"]
    assert ("".join(texts(page, "p")), page.title()) == (text, "notes")


def test_control_characters_are_dropped(drawn):
    html = drawn(annotated("one\ftwo \u202ethr\u2066ee\0\x1b four", ("two \u202ethr", "X")))
    assert not set(html) & set("\f\u202e\u2066\0\x1b\ufffd")
    assert "one\n<mark" in html


def test_a_type_has_one_colour_whatever_else_is_there(drawn):
    for types in ("xy", "yx", "zx"):
        html = drawn(annotated("a b", *zip("ab", types, strict=True)))
        assert [html.count(colour(type_)) for type_ in "xyz"] == [t in types for t in "xyz"]


@pytest.mark.parametrize(
    "types",
    [
        "DNA RNA protein cell_line cell_type",
        "Gene Disease Chemical Species Variant CellLine",
        "PER LOC ORG MISC",
        "PER LOC ORG GPE FAC VEH",
    ],
)
def test_the_usual_types_differ_in_hue(types):
    hues = [
        360 * colorsys.rgb_to_hls(*(c / 255 for c in bytes.fromhex(colour(t)[1:])))[0]
        for t in types.split()
    ]
    assert all(30 <= abs(a - b) <= 330 for a, b in combinations(hues, 2))


def test_a_users_text_stays_text(show):
    text = "</script><img src=x onerror=alert(1)> $types \"'&amp;<!--"
    gold = Document(text, text, (Mention(0, len(text), text),))
    page = show(score([gold], [Document("", text)]).as_html())
    assert texts(page, "article p") == [text, text]
    assert texts(page, "h2") == texts(page, "q") == [text]
    assert page.locator("mark").get_attribute("data-type") == text
    page.get_by_label("Type", exact=True).select_option(label=f"{text} (1)")
    assert (texts(page, "output"), page.locator("img").count()) == (["1 error"], 0)
    page.get_by_text("Most frequent errors").click()
    page.get_by_role("link").click()
    assert (text in page.get_by_role("button").text_content(), texts(page, "q")) == (True, [text])


def test_of_1000_errors_only_those_in_view_are_laid_out(show):
    page = show(report(copies=250).as_html())
    assert page.text_content("output") == "1,000 errors"
    page.select_option("#kind", label="missed (250)")
    assert page.text_content("output") == "250 errors"
    laid_out = "all => all.filter(p => p.checkVisibility({contentVisibilityAuto: true})).length"
    assert page.eval_on_selector_all("article p", laid_out) < 200
