"""Fusion rules, written as Erzin et al. write them (Table I)."""

import re
from collections import deque
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, cached_property

from kiosk.domain.errors import InvalidValueError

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


@cache
def read_rule(text: str, experts: tuple[str, ...]) -> Rule:
    """The rule that `text` writes, over these experts and the named rules."""
    if len(text) > _LONGEST_TEXT:
        raise InvalidValueError(f"the rule is longer than {_LONGEST_TEXT} characters")
    tokens = deque(re.findall(r"\w+(?:-\w+)*|\S", text))
    try:
        rule = _expression(tokens, experts)
        if tokens:
            raise InvalidValueError(f"{tokens[0]!r} is not an operator")
    except InvalidValueError as error:
        raise InvalidValueError(f"rule {text!r}: {error}") from None
    return rule


def _expression(tokens: deque[str], experts: tuple[str, ...]) -> Rule:
    parts, operators = [_term(tokens, experts)], set()
    while tokens and tokens[0] in _OPERATORS:
        operators.add(_OPERATORS[tokens.popleft()])
        parts.append(_term(tokens, experts))
    if not operators:
        return parts[0]
    if len(operators) > 1:
        raise InvalidValueError("different operators need brackets between them")
    (operator,) = operators
    if decided := [part.name for part in parts if not part.gives_scores]:
        raise InvalidValueError(f"{decided[0]} gives a decision, which cannot be combined further")
    if len({part.name for part in parts}) < len(parts):
        raise InvalidValueError("it names a classifier twice")
    if operator is RuleOperator.THEN_VERIFY and len(parts) != 2:
        raise InvalidValueError(f"{operator} takes one classifier that identifies and one that verifies")
    name = f" {operator} ".join(f"({part.name})" if " " in part.name else part.name for part in parts)
    return Rule(name, operator, tuple(parts))


def _term(tokens: deque[str], experts: tuple[str, ...]) -> Rule:
    if not tokens:
        raise InvalidValueError("it ends where a classifier should stand")
    token = tokens.popleft()
    if token == "(":
        rule = _expression(tokens, experts)
        if not tokens or tokens.popleft() != ")":
            raise InvalidValueError("a bracket is not closed")
        return rule
    names = {name.casefold(): name for name in (*experts, *NAMED_RULES)}
    name = names.get(token.casefold())
    if name is None:
        raise InvalidValueError(f"{token!r} is none of {', '.join(names.values())}")
    return replace(read_rule(NAMED_RULES[name], experts), name=name) if name in NAMED_RULES else Rule(name)
