import pytest

from kiosk.domain.errors import KioskError
from kiosk.experts.catalogue import EXPERTS
from kiosk.experts.classifiers import parse_rule
from kiosk.fusion.rule_parser import NAMED_RULES, RuleOperator


@pytest.mark.parametrize(
    ("paper", "ascii_spelling"),
    [
        ("A ⊕ F", "a&f"),
        ("A ⋆ F ⋆ ALms", "A * F * alms"),
        ("A ∘ F", "A o F"),
        ("A ∨ F", "A | F"),
        ("(A ⊕ F) • L", "(A & F) @ L"),
        ("gmm-a-id → gmm-a", "gmm-a-id > gmm-a"),
    ],
)
def test_the_ascii_spelling_is_the_same_rule(paper, ascii_spelling):
    assert parse_rule(ascii_spelling) == parse_rule(paper)
    assert parse_rule(ascii_spelling).name == paper


def test_the_adaptive_cascade_is_over_the_papers_five_classifiers():
    rule = parse_rule("adaptive-cascade")
    assert rule.operator is RuleOperator.ADAPTIVE_CASCADE
    assert [part.name for part in rule.parts] == ["M0", "M1", "M2", "A", "F"]
    assert [set(part.experts) for part in rule.parts[:3]] == [{"A", "F", "ALms"}, {"A", "F"}, {"F", "ALms"}]


def test_every_name_that_a_rule_may_use_is_an_expert_with_a_calibration(calibration):
    assert set(EXPERTS) == set(calibration.members)
    assert all(parse_rule(name).experts <= set(EXPERTS) for name in NAMED_RULES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends"),
        ("A +", "ends"),
        ("A + Q", "'Q' is none of"),
        ("A F", "not an operator"),
        ("(A + F", "not closed"),
        ("A + F @ L", "brackets"),
        ("(A @ F) + L", "gives a decision"),
        ("A + A", "twice"),
        ("A > F > L", "one classifier that identifies"),
        ("(" * 2000, "longer than"),
    ],
)
def test_a_bad_rule_says_what_is_wrong(text, cause):
    with pytest.raises(KioskError, match=cause):
        parse_rule(text)
