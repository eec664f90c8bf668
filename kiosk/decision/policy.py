"""What a site has chosen and fitted, and which `decide()` applies to every attempt."""

import math
from dataclasses import dataclass

from kiosk.decision.calibration import Calibration
from kiosk.domain.scores import LIP_SYNC
from kiosk.domain.settings import DEFAULT_FALSE_ACCEPT_RATE
from kiosk.experts.classifiers import parse_rule
from kiosk.fusion.rule_parser import Rule

MOST_PROMPTS = 2  # in one attempt
VERIFIER = "time-varying"  # the expert of Chaudhari et al.'s verification
DIGITS_RULE = parse_rule("kiosk")  # judges digits that follow a phrase, since a site's rule may need the phrase

# How far each modality's threshold rises for a false-accept rate ten times lower, in standard deviations of impostors'
# scores. Not fitted. For scale, it is half the step between the normal quantiles of 1e-4, 1e-5 and 1e-6.
_SPREADS_A_DECADE = 0.25


@dataclass(frozen=True)
class Policy:
    rule: Rule
    calibration: Calibration
    false_accept_rate: float

    @property
    def experts(self) -> frozenset[str]:
        """Every expert whose score a decision can need: the rules', the calibrators', the verifier and lip sync."""
        calibrators = (*self.calibration.face, *self.calibration.voice)
        calibrated = (calibrator.weights for calibrator in calibrators)
        return self.rule.experts.union(DIGITS_RULE.experts, [VERIFIER, LIP_SYNC], *calibrated)

    @property
    def has_default_rule(self) -> bool:
        """Under it, members who enrolled with the networks are judged by the door's own cascade."""
        return self.rule.name == DIGITS_RULE.name

    @property
    def has_door_cascade(self) -> bool:
        """Whether that cascade is in use. Models that release 0.2 fitted have no thresholds for it."""
        calibrators = self.calibration.face[0], self.calibration.voice[0]
        return self.has_default_rule and all(calibrator.across_sittings for calibrator in calibrators)

    @property
    def rate_for_each_prompt(self) -> float:
        """Where doubt brings a second prompt, each of the two spends half of the false accepts that are allowed."""
        return self.false_accept_rate / MOST_PROMPTS

    @property
    def thresholds_raised_by(self) -> float:
        """What a stricter level adds to the face's and the voice's own thresholds, in impostors' standard deviations.

        A laxer level than the default takes nothing off: it lowers only the threshold on their sum.
        """
        return _SPREADS_A_DECADE * max(math.log10(DEFAULT_FALSE_ACCEPT_RATE / self.false_accept_rate), 0)
