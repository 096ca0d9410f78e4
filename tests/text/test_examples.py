import random
from collections import Counter

from deepexhaustive.documents import Document, Mention, from_tokens
from deepexhaustive.text import examples
from deepexhaustive.text.examples import Example, count_too_long, to_examples, warn_about


def test_spans_of_tokens_come_back_as_they_went_in():
    rng = random.Random(0)
    for _ in range(100):
        words = tuple(rng.choices(["a", "IL-2", "é", "b c"], k=6))
        spans = tuple(sorted({(*sorted(rng.sample(range(7), 2)), "x") for _ in range(4)}))
        document = from_tokens("", [(["first"], []), (words, spans)])
        assert to_examples([document] * 2)[3] == Example(words, spans, 1)


def test_each_mention_that_does_not_fit_is_counted(caplog):
    mentions = (
        Mention(0, 3, "widened"),
        Mention(0, 4, "second"),
        Mention(4, 5, "space"),
        Mention(5, 18, "across"),
        Mention(0, 10, "gapped", fragments=((0, 2), (5, 10))),
        Mention(12, 20, "long"),
    )
    skipped_mentions = Counter()
    first, second = to_examples(
        [Document("", "Tbx5 binds. It is on.", mentions)], skipped_mentions=skipped_mentions
    )
    assert first.spans == ((0, 1, "second"), (0, 1, "widened"))
    assert second.spans == ((0, 3, "long"),)
    assert skipped_mentions == {
        examples.OFF_BOUNDARY: 1,
        examples.NO_TOKENS: 1,
        examples.ACROSS_SENTENCES: 1,
        examples.DISCONTINUOUS: 1,
    }
    count_too_long([first, second], 2, skipped_mentions)
    warn_about(skipped_mentions)
    [warning] = caplog.messages
    assert "1 longer than the region size of 2" in warning


def test_no_trouble_no_warning(caplog):
    skipped_mentions = Counter()
    to_examples([Document("", "Tbx5", (Mention(0, 4, "x"),))], skipped_mentions=skipped_mentions)
    warn_about(skipped_mentions)
    assert not caplog.messages
