from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.decision.calibration import Correction
from kiosk.decision.evidence import threshold
from kiosk.decision.safety import Policy, decide
from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.quality import FAULTS
from kiosk.domain.scores import EXPERTS, NETWORK_EXPERTS, PHRASE_EXPERTS, UNKNOWN, Scores
from kiosk.fusion.rule_parser import NAMED_RULES, parse_rule

FACE = {"F", "face-texture", "face-pattern", "face-net"}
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
def test_one_threshold_holds_the_target_rate_at_any_gallery_size_and_in_any_signal(size):
    z = np.random.default_rng(0).normal(size=(100_000, size)).max(axis=1)
    rates = [(d * (z - d / 2) >= threshold(0.01, size)).mean() for d in np.arange(0.5, 8, 0.25)]
    assert max(rates) == pytest.approx(0.01, rel=0.1)


def in_noise(scores, noise):
    return replace(scores, worse=np.tile(np.eye(len(FAULTS))[FAULTS.index("noise")] * noise, (3, 1)))


def test_a_middling_voice_supports_a_member_in_babble_and_not_in_a_quiet_room(calibration):
    scores = scores_of(calibration, 0, 0)
    scores.gallery["voice-net"][:] = 0.47, 0.12, 0.12
    assert decision(calibration, in_noise(scores, 0)).reason is Reason.VOICE_DISAGREES
    assert decision(calibration, in_noise(scores, 0.7)).person == 11


@given(st.floats(0, 1), st.floats(-4, 4), st.floats(-1, 0.25), st.floats(-0.2, 0.25))
def test_no_noise_no_lips_and_no_cohort_make_up_for_a_strangers_voice(calibration, noise, lips, voice, others):
    scores = scores_of(calibration, 0, 0, strength=5)
    scores.gallery["voice-net"][:] = voice, others, others
    policy = Policy(parse_rule("kiosk"), calibration, 1e-2)
    assert decide(in_noise(scores, noise), NUMBERS, policy, sync=np.full(3, lips)).person is None


def test_a_voice_that_scores_high_for_every_colleague_counts_for_less(calibration):
    evidence = []
    for others in (0.15, 0.45):
        scores = scores_of(calibration, 0, 0)
        scores.gallery["voice-net"][:] = 0.7, others, others
        evidence.append(decision(calibration, scores).evidence.voice)
    assert evidence[0] > evidence[1] + 3


@given(st.floats(0.3, 0.9), st.floats(0.3, 0.9), st.floats(0, 1), st.floats(0, 2), st.floats(-1, 1), st.floats(4, 9))
def test_a_stricter_level_or_correction_never_opens_what_was_shut(calibration, face, voice, noise, level, bar, decades):
    scores = in_noise(scores_of(calibration, 0, 0), noise)
    scores.gallery["face-net"][:], scores.gallery["voice-net"][:] = (face, 0.1, 0.1), (voice, 0.15, 0.15)
    stricter = Correction(level=level, bar=max(bar, -level))
    corrected = calibration.corrected({"face-net": stricter, "voice-net": stricter})
    opened = decide(scores, NUMBERS, Policy(parse_rule("kiosk"), corrected, 10**-decades)).person
    assert opened in (None, decision(calibration, scores).person)
