"""Bounded verdicts, cross-checks and severities."""

import pytest

from symudrl import Evidence, InputError, Verdict, claim, cross_check


def pieces(words):
    return [Evidence(Verdict(word), word) for word in words.split()]


@pytest.mark.parametrize(
    ("main", "second", "verdict"),
    [
        ("proved bounded", "", "bounded"),
        ("bounded checked", "", "checked"),
        ("proved", "checked", "proved"),
        ("bounded", "checked proved", "bounded"),
        ("proved checked", "checked", "checked"),
        ("proved", "checked refuted", "refuted"),
        ("bounded", "undecided", "undecided"),
        ("proved", "unchecked", "unchecked"),
        ("", "proved reproduced", "checked"),
        ("", "checked refuted", "refuted"),
    ],
)
def test_a_cross_check_counts_only_if_it_fails_or_stands_alone(main, second, verdict):
    made = claim("a", "b", scope="c", expect=verdict)
    assert made(lambda: pieces(main) + cross_check(pieces(second))).run().passed


def test_a_cross_check_keeps_what_a_generator_returns():
    def check():
        yield from pieces("checked")
        return pieces("refuted")[0]

    assert [x.verdict for x in cross_check(check())] == [Verdict.CHECKED, Verdict.REFUTED]
    with pytest.raises(InputError, match="expected evidence, not True"):
        cross_check(True)


def test_only_a_refuted_claim_has_a_severity():
    made = claim("a", "b", scope="c", expect="refuted", severity="misprint")
    assert made(lambda: pieces("refuted")).run().severity == "misprint"
    with pytest.raises(InputError, match="severity 'typo'"):
        claim("a", "b", scope="c", expect="refuted", severity="typo")
    with pytest.raises(InputError, match="only a claim that expects to be refuted"):
        claim("a", "b", scope="c", expect="proved", severity="error")
