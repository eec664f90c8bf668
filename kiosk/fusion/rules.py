"""The rules that turn several opinions into one verdict (Erzin et al., II-B and III)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kiosk.domain.signals import Array
from kiosk.fusion.opinion import Opinion, reliabilities, then_verify, weighted_sum
from kiosk.fusion.rule_parser import Rule, RuleOperator
from kiosk.fusion.tuning import Tuning

CASCADE_DEPTH = 3


@dataclass(frozen=True)
class Lineup:
    """Classifiers in the order in which a rule asks them. Every rule is a cascade over some line-up."""

    opinions: Sequence[Opinion]
    depth: int  # how many are asked
    bars: Sequence[float]  # the confidence at which each, in turn, decides on the spot


@dataclass(frozen=True)
class Verdict:
    decider: Opinion
    accepted: bool
    asked: Sequence[Opinion]


def cascade(best: Array, threshold: Array | float, bars: Sequence[float]) -> Array:
    """Who decides: the first whose confidence (eq. 8) reaches its bar, or else the most confident (III-C).

    `best` is (..., P), each classifier's top score in the order of asking; the answer is (...,).
    """
    confidence = np.abs(best - threshold)
    decider = confidence.argmax(axis=-1)
    for position in reversed(range(min(len(bars), best.shape[-1]))):
        decider = np.where(confidence[..., position] >= bars[position], position, decider)
    return np.asarray(decider)


def verdict(lineup: Lineup, threshold: float) -> Verdict:
    """Run the cascade: the deciding classifier accepts if its best score reaches the threshold τ (eq. 3)."""
    asked = lineup.opinions[: lineup.depth]
    position = int(cascade(np.array([opinion.best for opinion in asked]), threshold, lineup.bars))
    decider = asked[position]
    on_the_spot = position < len(lineup.bars) and abs(decider.best - threshold) >= lineup.bars[position]
    return Verdict(decider, decider.best >= threshold, asked[: position + 1] if on_the_spot else asked)


def line_up(rule: Rule, experts: Mapping[str, Opinion], tuning: Tuning) -> Lineup | None:
    """The rule's classifiers in the order in which it asks them, or None if every expert in it abstains."""
    opinions = _opinions([rule] if rule.gives_scores else rule.parts, experts, tuning)
    if not opinions:
        return None
    order = np.arange(len(opinions))
    depth = len(opinions)
    bars: Sequence[float] = ()
    match rule.operator:
        case RuleOperator.MAX:  # eq. 7
            order, depth = np.argsort([-opinion.best for opinion in opinions], kind="stable"), 1
        case RuleOperator.FIXED_CASCADE:
            depth, bars = CASCADE_DEPTH, tuning.confidence_bars
        case RuleOperator.ADAPTIVE_CASCADE:
            order = np.argsort(-reliabilities(opinions, tuning.kappa), kind="stable")
            depth, bars = CASCADE_DEPTH, tuning.confidence_bars
        case _:  # with no bars the most confident decides, which is the modified max rule (eq. 9)
            pass
    return Lineup([opinions[index] for index in order], min(depth, len(opinions)), bars)


def _opinions(rules: Sequence[Rule], experts: Mapping[str, Opinion], tuning: Tuning) -> list[Opinion]:
    """The opinions of the rules that have an answer. If abstentions make two of them the same, it counts once."""
    found: dict[tuple[RuleOperator | None, frozenset[str]], Opinion] = {}
    for rule in sorted(rules, key=lambda rule: not rule.experts <= experts.keys()):
        answering = rule.experts & experts.keys()
        key = (rule.operator if len(answering) > 1 else None, frozenset(answering))
        if (key not in found or answering == rule.experts) and (opinion := _opinion(rule, experts, tuning)):
            found[key] = opinion
    written = [rule.name for rule in rules]
    return sorted(found.values(), key=lambda opinion: written.index(opinion.name))


def _opinion(rule: Rule, experts: Mapping[str, Opinion], tuning: Tuning) -> Opinion | None:
    if rule.operator is None:
        return experts.get(rule.name)
    parts = _opinions(rule.parts, experts, tuning)
    if rule.operator is RuleOperator.THEN_VERIFY:
        return then_verify(rule.name, *parts) if len(parts) == 2 else None
    if not parts:
        return None
    equal = np.full(len(parts), 1 / len(parts))
    return weighted_sum(
        rule.name, parts, reliabilities(parts, tuning.rws_kappa) if rule.operator is RuleOperator.RWS else equal
    )
