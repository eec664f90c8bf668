import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.rule import NAMED_RULES, parse_rule
from kiosk.domain.scores import EXPERTS, NETWORK_EXPERTS, PHRASE_EXPERTS, UNKNOWN, Scores
from kiosk.fusion.calibration import Normal, Witness
from kiosk.fusion.evidence import threshold
from kiosk.fusion.safety import Policy, decide

FACE = {"F", "face-texture", "face-net"}
VOICE = {"A", "voice-gmm", "gmm-a", "voice-net"}
NUMBERS = [11, 12, 13]
rules, tiers = st.sampled_from([*NAMED_RULES, *EXPERTS]), st.sampled_from([(), NETWORK_EXPERTS])


def scores_of(calibration, face, voice, without=(), strength=1.0):
    """Face experts recognise position `face`, and the others position `voice`; None is a stranger."""
    gallery = {}
    for name in set(EXPERTS) - set(without):
        members = calibration.members[name]
        gallery[name] = np.full(3, members.mean - 8 * members.spread)
        if (seen := face if name in FACE else voice) is not None:
            gallery[name][seen] = members.mean + strength * members.spread
    return Scores(gallery, {name: row.min(keepdims=True) for name, row in gallery.items()})


def decision(calibration, scores, rule="kiosk", claim=None):
    return decide(scores, NUMBERS, Policy(parse_rule(rule), calibration, 1e-4), claim)


@given(rules, tiers)
def test_face_and_voice_of_one_member_open_under_any_rule_that_has_an_expert(calibration, rule, without):
    silent = parse_rule(rule).experts <= set(without)
    assert decision(calibration, scores_of(calibration, 1, 1, without), rule).person == (None if silent else 12)


@given(rules, tiers, st.sampled_from([(0, 1), (0, None), (None, 0), (None, None)]), st.floats(0, 100))
def test_no_rule_opens_for_one_modality_or_for_two_people_however_strong(calibration, rule, without, pair, strength):
    assert decision(calibration, scores_of(calibration, *pair, without, strength), rule).person is None


@given(rules, st.sampled_from([FACE, VOICE]))
def test_without_one_modality_the_answer_is_inconclusive(calibration, rule, missing):
    result = decision(calibration, scores_of(calibration, 0, 0, missing, strength=50), rule)
    assert result.outcome is Outcome.INCONCLUSIVE
    assert result.score > 0


@given(st.sampled_from(EXPERTS), st.integers(0, 2), st.sampled_from([np.nan, np.inf]))
def test_a_score_that_is_not_a_number_shuts_the_door(calibration, name, position, value):
    scores = scores_of(calibration, 0, 0)
    scores.gallery[name][position] = value
    assert decision(calibration, scores).reason is Reason.ERROR


def test_a_voice_that_passes_but_fits_a_colleague_better_does_not_open(calibration):
    scores = scores_of(calibration, 0, 0)
    scores.gallery["voice-net"][:2] = 0.62, 0.8
    assert decision(calibration, scores, "face-net").reason is Reason.VOICE_DISAGREES


def test_without_the_networks_failing_chaudharis_verification_is_inconclusive(calibration):
    scores = scores_of(calibration, 0, 0, NETWORK_EXPERTS)
    scores.gallery["time-varying"][0] = calibration.verification_bar - 0.01
    result = decision(calibration, scores, "adaptive-cascade")
    assert (result.outcome, result.reason, result.candidate) == (Outcome.INCONCLUSIVE, Reason.UNVERIFIED, 11)


def test_experts_that_do_not_know_a_member_cannot_turn_them_away(calibration):
    scores = scores_of(calibration, 0, 0)
    for name in (*PHRASE_EXPERTS, *NETWORK_EXPERTS):
        scores.gallery[name][0] = UNKNOWN
    result = decision(calibration, scores)
    assert result.person == 11
    assert not {*PHRASE_EXPERTS, *NETWORK_EXPERTS} & set(result.lineup)


def test_a_claim_opens_only_for_the_person_claimed(calibration):
    scores = scores_of(calibration, 2, 2)
    assert decision(calibration, scores, claim=13).person == 13
    assert decision(calibration, scores, claim=11).outcome is Outcome.DENIED


@pytest.mark.parametrize("size", [1, 20])
def test_the_threshold_gives_the_target_rate_for_each_attempt_at_any_gallery_size(size):
    face, voice = (
        Witness(weights={}, offset=0, impostors=Normal(mean=m, spread=s), bar=0) for m, s in ((-9, 5), (-3, 2))
    )
    strangers = np.random.default_rng(0).multivariate_normal([-9, -3], [[25, 3], [3, 4]], (200_000, size)).sum(axis=2)
    assert (strangers.max(axis=1) >= threshold(face, voice, 0.3, 0.01, size)).mean() == pytest.approx(0.01, rel=0.1)
