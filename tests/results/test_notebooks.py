"""Titles are typeset as mathematics in a notebook, and users' labels stay text."""

from xml.etree import ElementTree

from symudrl import (
    MDP,
    Evidence,
    Quantity,
    Recursion,
    Task,
    Verdict,
    bounds,
    certify,
    continuity,
    epsilon,
    load,
    sample,
)
from symudrl.queries.notation import at_labels


def test_the_title_of_a_table_is_mathematics():
    table = Recursion(load("boundary-a")).policy(1, state=0).at(alpha="1/10")
    assert table.title == "pi_1(state=0) at alpha = 1/10"
    assert r"\pi_{1}( \text{state=0} ) \ \text{at}\  \alpha = 1/10" in table._repr_latex_()


def test_the_path_of_a_limit_is_mathematics():
    table = Recursion(load("boundary-a"), epsilon=epsilon).value(1).limit(epsilon="1/10")
    title = r"V_{1} \ \text{as}\  \alpha \to  0+, \ \text{with}\  \varepsilon = 1/10"
    assert title in table._repr_latex_()


def test_the_headline_of_a_finding_is_mathematics():
    shown = continuity(Recursion(load("boundary-a")), 2)._repr_latex_()
    assert r"J_{2} \ \text{jumps as}\  \alpha \to  0+" in shown


def test_a_label_in_a_title_is_escaped():
    title = at_labels("V_1", [("state", r"pi_1$\alpha")]).latex()
    assert title == r"V_{1}( \text{state=pi} \_ \text{1} \$ \backslash \text{alpha} )"


def card(thing):
    """The heading and the fields that a notebook shows."""
    heading, *rows = ElementTree.fromstring(thing._repr_html_())
    return heading.text, {name.text: content.text for name, content in rows}


def test_a_card_keeps_labels_as_text():
    label = "<b>$x$ & y"
    _, fields = card(Task(MDP({label: {"go": {label: 1}}}), 2))
    assert fields == {"States (1)": label, "Actions (1)": "go", "Goals (1)": label, "Horizon": "2"}


def test_the_card_of_evidence_says_no_more_than_its_text():
    assert card(Evidence(Verdict.PROVED, "Clear.")) == ("proved (asserted)", {"Finding": "Clear."})
    heading, fields = card(sample(lambda random: Quantity.of(random.randrange(9)) < 9, instances=3))
    assert heading == "checked" and fields["Next"].startswith("For a proof, try")


def test_the_cards_of_the_long_run():
    run = Recursion(load("bandit"))
    _, fields = card(bounds(run, alpha="1/100"))
    assert fields["Corollary 27"] == "liminf of min pi_n(O) >= 48/49"
    assert fields["Corollary 36"].startswith("does not apply")
    certificate = certify(run, alpha="1/10")
    _, fields = card(certificate)
    assert (fields["At"], fields["lim J_n"]) == ("alpha = 1/10", str(certificate.objective))
