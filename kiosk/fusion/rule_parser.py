"""Fusion rules, written as Erzin et al. write them (Table I)."""

import re
from collections import deque
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, cached_property

from kiosk.domain.errors import KioskError
from kiosk.experts.catalogue import CATALOGUE, EXPERTS

_LONGEST_TEXT = 500


class RuleOperator(StrEnum):
    PRODUCT = "+"
    RWS = "⊕"
    THEN_VERIFY = "→"
    MAX = "∨"
    MODIFIED_MAX = "⋆"
    FIXED_CASCADE = "∘"
    ADAPTIVE_CASCADE = "•"

    @property
    def gives_scores(self) -> bool:
        """The others give a decision, which cannot be combined any further."""
        return self in (RuleOperator.PRODUCT, RuleOperator.RWS, RuleOperator.THEN_VERIFY)


_OPERATORS = {str(operator): operator for operator in RuleOperator} | {
    "&": RuleOperator.RWS,
    ">": RuleOperator.THEN_VERIFY,
    "|": RuleOperator.MAX,
    "*": RuleOperator.MODIFIED_MAX,
    "o": RuleOperator.FIXED_CASCADE,
    "@": RuleOperator.ADAPTIVE_CASCADE,
}

NAMED_RULES = {
    "M0": "A ⊕ F ⊕ ALms",
    "M1": "A ⊕ F",
    "M2": "F ⊕ ALms",
    "B0": "face-texture ⊕ voice-gmm",
    "N0": "face-net ⊕ voice-net",
    "product": "A + F + ALms",
    "max": "A | F | ALms",
    "modified-max": "A ⋆ F ⋆ ALms",
    "rws": "M0 ⊕ M1 ⊕ M2 ⊕ A ⊕ F",
    "fixed-cascade": "A ∘ F ∘ ALms",
    "adaptive-cascade": "M0 • M1 • M2 • A • F",
    "kiosk": "M0 • M1 • M2 • A • F • time-varying • B0 • face-texture • N0 • face-net • voice-net",
}
_PLAIN_NAMES = {
    "M0": "Phrase, face, lips (M0)",
    "M1": "Phrase, face (M1)",
    "M2": "Face, lips (M2)",
    "B0": "Texture, voice (B0)",
    "N0": "Both networks (N0)",
} | {name: entry.plain_name for name, entry in CATALOGUE.items()}
_NAMES = {name.casefold(): name for name in (*EXPERTS, *NAMED_RULES)}


@dataclass(frozen=True)
class Rule:
    """An expert, or an operator over other rules."""

    name: str
    operator: RuleOperator | None = None
    parts: tuple["Rule", ...] = ()

    @cached_property
    def experts(self) -> frozenset[str]:
        return frozenset().union(*(part.experts for part in self.parts)) or frozenset([self.name])

    @property
    def gives_scores(self) -> bool:
        return self.operator is None or self.operator.gives_scores


def plain_name(classifier: str) -> str:
    """What the screens call an expert or a rule."""
    return _PLAIN_NAMES.get(classifier, classifier)


@cache
def parse_rule(text: str) -> Rule:
    if len(text) > _LONGEST_TEXT:
        raise KioskError(f"the rule is longer than {_LONGEST_TEXT} characters")
    tokens = deque(re.findall(r"\w+(?:-\w+)*|\S", text))
    try:
        rule = _expression(tokens)
        if tokens:
            raise KioskError(f"{tokens[0]!r} is not an operator")
    except KioskError as error:
        raise KioskError(f"rule {text!r}: {error}") from None
    return rule


def _expression(tokens: deque[str]) -> Rule:
    parts, operators = [_term(tokens)], set()
    while tokens and tokens[0] in _OPERATORS:
        operators.add(_OPERATORS[tokens.popleft()])
        parts.append(_term(tokens))
    if not operators:
        return parts[0]
    if len(operators) > 1:
        raise KioskError("different operators need brackets between them")
    (operator,) = operators
    if decided := [part.name for part in parts if not part.gives_scores]:
        raise KioskError(f"{decided[0]} gives a decision, which cannot be combined further")
    if len({part.name for part in parts}) < len(parts):
        raise KioskError("it names a classifier twice")
    if operator is RuleOperator.THEN_VERIFY and len(parts) != 2:
        raise KioskError(f"{operator} takes one classifier that identifies and one that verifies")
    name = f" {operator} ".join(f"({part.name})" if " " in part.name else part.name for part in parts)
    return Rule(name, operator, tuple(parts))


def _term(tokens: deque[str]) -> Rule:
    if not tokens:
        raise KioskError("it ends where a classifier should stand")
    token = tokens.popleft()
    if token == "(":
        rule = _expression(tokens)
        if not tokens or tokens.popleft() != ")":
            raise KioskError("a bracket is not closed")
        return rule
    name = _NAMES.get(token.casefold())
    if name is None:
        raise KioskError(f"{token!r} is none of {', '.join(_NAMES.values())}")
    return replace(parse_rule(NAMED_RULES[name]), name=name) if name in NAMED_RULES else Rule(name)
