import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.decision.calibration import Correction
from kiosk.decision.checks import CHECKS
from kiosk.decision.decide import DENIALS
from kiosk.decision.evidence import threshold
from kiosk.decision.findings import UNSCORED, Earlier, Findings, Part
from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.quality import FAULTS
from kiosk.domain.scores import LIP_SYNC, UNKNOWN, Scores
from kiosk.experts.catalogue import EXPERTS, NETWORK_EXPERTS, PHRASE_EXPERTS
from kiosk.experts.classifiers import parse_rule
from kiosk.fusion.rule_parser import NAMED_RULES
from kiosk.ui.door.words import public_words
from tests.decision.findings import (
    FACE,
    GOOD,
    VOICE,
    cosines,
    decided,
    decision,
    login,
    scores_of,
    with_challenge,
    with_digits,
    with_phrase,
    with_quality,
)

rules, tiers = st.sampled_from([*NAMED_RULES, *EXPERTS]), st.sampled_from([(), NETWORK_EXPERTS])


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
    scores.gallery["voice-net"][:] = 0.45, 0.12, 0.12
    assert decision(calibration, in_noise(scores, 0)).reason is Reason.VOICE_DISAGREES
    assert decision(calibration, in_noise(scores, 0.7)).person == 11


@given(st.floats(0, 1), st.floats(-1, 1), st.floats(-1, 0.12), st.floats(-0.2, 0.4))
def test_no_noise_and_no_lips_make_up_for_a_voice_that_fits_colleagues_as_well(calibration, noise, lips, above, others):
    scores = scores_of(calibration, 0, 0, strength=5)
    scores.gallery["voice-net"][:] = others + above, others, others
    scores.gallery[LIP_SYNC] = np.full(3, 10 * lips)
    assert decision(calibration, in_noise(scores, noise), rate=1e-2).person is None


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
    opened = decision(corrected, scores, rate=10**-decades).person
    assert opened in (None, decision(calibration, scores).person)


def alone(calibration, modality, raw, without, strength, reading=False):
    """One member, whose `modality` scores `raw` on its calibrator's scale, while the other modality is beyond doubt."""
    scores = scores_of(calibration, 0, 0, without, strength).among(np.array([0]))
    calibrator = getattr(calibration, modality)[1 if without else 0]
    shortfall = raw - calibrator.sum(scores, 1)[0]
    expert, weight = max(calibrator.weights.items(), key=lambda item: item[1])
    scores.gallery[expert][0] += shortfall / weight
    return Findings(Part((11,), scores, reading), (GOOD,))


@pytest.mark.parametrize("without", [(), NETWORK_EXPERTS], ids=["networks", "built-in"])
@pytest.mark.parametrize(("modality", "check"), [("face", "Face"), ("voice", "Voice")])
@given(spreads=st.floats(0.001, 0.5), strength=st.floats(2, 50))
def test_a_modality_just_under_its_fitted_threshold_stays_out_and_just_over_passes(
    calibration, without, modality, check, spreads, strength
):
    fitted = getattr(calibration, modality)[1 if without else 0]
    under, over = (
        decided(calibration, alone(calibration, modality, raw, without, strength))
        for raw in (fitted.bar - spreads * fitted.impostors.spread, fitted.bar + spreads * fitted.impostors.spread)
    )
    assert (under.person, under.checks[check], over.checks[check]) == (None, False, True)
    assert over.person == 11 or not over.checks["Together"]


@pytest.mark.parametrize(("spreads", "opens"), [(0.05, False), (0.79, False), (0.81, True)])
def test_without_the_networks_a_voice_that_passes_in_the_phrase_must_be_closer_in_digits(calibration, spreads, opens):
    fitted = calibration.voice[1]
    raw = fitted.bar + spreads * fitted.impostors.spread
    parts = (alone(calibration, "voice", raw, NETWORK_EXPERTS, 5, reading) for reading in (False, True))
    assert [decided(calibration, part).checks["Voice"] for part in parts] == [True, opens]


def built_in(findings, calibration, voice_of_digits):
    """A login without the networks, whose digits are in the voice of that position."""
    phrase, digits = (scores_of(calibration, 0, voice, NETWORK_EXPERTS) for voice in (0, voice_of_digits))
    return with_digits(with_phrase(findings, phrase), digits)


def unverified(calibration):
    scores = scores_of(calibration, 0, 0, NETWORK_EXPERTS)
    scores.gallery["time-varying"][0] = calibration.verification_bar - 0.01
    return scores


def among_millions(calibration):
    """Each modality just passes its own threshold, and the gallery is too large for that to be enough."""
    return replace(cosines(calibration, 0.62, 0.58), unlisted=10**12)


def outdone(calibration, expert):
    """One network clearly prefers a colleague, and the face is short of certain."""
    scores = replace(among_millions(calibration), rivals=1)
    scores.gallery[expert][2] = 0.7
    return scores


# For each check, a login that is spoilt so as to fail there first.
SPOILT = {
    "Valid scores": lambda f, c: replace(f, scoring_failed=True),
    "Claim enrolled": lambda f, c: replace(f, main=UNSCORED, claim=99),
    "Anyone enrolled": lambda f, c: replace(f, main=UNSCORED),
    "One face": lambda f, c: with_quality(f, constancy=0.2),
    "An expert answers": lambda f, c: with_phrase(f, Scores({}, {})),
    "Both modalities": lambda f, c: with_phrase(f, scores_of(c, 0, 0, VOICE)),
    "No contradiction": lambda f, c: with_digits(f, cosines(c, 0.9, -0.2)),
    "Voice fits face": lambda f, c: with_digits(f, cosines(c, 0.9, 0.42)),
    "Cascade": lambda f, c: with_digits(f, scores_of(c, None, None)),
    "Face": lambda f, c: with_digits(f, outdone(c, "face-net")),
    "Voice": lambda f, c: with_digits(f, outdone(c, "voice-net")),
    "Together": lambda f, c: with_digits(f, among_millions(c)),
    "Verification": lambda f, c: with_phrase(f, unverified(c)),
    "No contradiction in digits": lambda f, c: with_digits(built_in(f, c, 0), cosines(c, 0.9, -0.2)),
    "Speaker of digits": lambda f, c: built_in(f, c, None),
    "Speaker of phrase": lambda f, c: with_phrase(f, cosines(c, 0.9, -0.2)),
    "One voice": lambda f, c: with_challenge(with_digits(f, cosines(c, 0.9, 0.6)), phrase_likeness=0.05),
    "One person": lambda f, c: replace(f, earlier=Earlier(11, face_likeness=0.9, voice_likeness=0.05)),
    "Right digits": lambda f, c: with_challenge(f, right=False),
    "Same reader": lambda f, c: with_challenge(f, reader=12, digits=None),
    "Digits enrolled": lambda f, c: with_challenge(f, has_digits=False, right=False, digits=None),
    "Networks loaded": lambda f, c: replace(f, lacking_networks=(11,)),
    "Microphone": lambda f, c: replace(f, muted=True),
    "In time": lambda f, c: replace(f, late=True, given_more_time=(12,)),
    "Face in view": lambda f, c: with_quality(f, face_share=0.49),
    "Enough speech": lambda f, c: with_quality(f, speech_s=0.39),
    "Lip motion": lambda f, c: with_quality(f, lip_motion=1.2),
    "Not paused": lambda f, c: replace(f, paused=True),
}
ON_IDENTITY = [
    name for name in list(SPOILT)[: list(SPOILT).index("Microphone")] if name not in ("Valid scores", "Anyone enrolled")
]


def test_a_whole_login_is_granted_and_a_late_one_only_to_someone_who_was_given_more_time(calibration):
    granted = decided(calibration, login(calibration))
    assert (granted.person, granted.failure, granted.advice) == (11, None, None)
    skipped = {"Claim enrolled", "Verification", "No contradiction in digits", "Speaker of digits", "One person"}
    assert {check.name for check in CHECKS} - granted.checks.keys() == skipped
    assert decided(calibration, replace(login(calibration), late=True, given_more_time=(11,))).person == 11


# "Confident" never fails first, since the three checks before it name what the cascade lacked. See test_cascade.py.
@pytest.mark.parametrize("check", [c for c in CHECKS if c.name != "Confident"], ids=lambda check: check.name)
def test_each_check_shuts_the_door_and_gives_its_reason_also_when_replayed_from_the_log(calibration, check):
    findings = SPOILT[check.name](login(calibration), calibration)
    for result in (decided(calibration, findings), decided(calibration, Findings.from_json(findings.as_json()))):
        first = next(name for name, passed in result.checks.items() if not passed)
        assert (result.person, first, result.reason) == (None, check.name, check.reason)


@pytest.mark.parametrize(
    ("fault", "late", "headline"),
    [
        ({}, False, "Not recognised"),
        ({"snr_db": 2}, False, "Speak up, or wait for a quieter moment"),
        ({"covering": 0.6}, False, "Lower your mask, or use your PIN"),
        ({"lip_motion": 1}, False, "Face the camera and speak clearly"),
        ({}, True, "Try again"),
    ],
)
def test_the_screen_reads_the_same_whichever_check_on_identity_failed(calibration, fault, late, headline):
    shown = set()
    for name in ON_IDENTITY:
        findings = SPOILT[name](login(calibration), calibration)
        qualities = tuple(replace(quality, **fault) for quality in findings.qualities)
        result = decided(calibration, replace(findings, qualities=qualities, late=late, given_more_time=(11,)))
        assert result.failure is {check.name: check.reason for check in CHECKS}[name]
        shown.add(public_words(result))
    assert [words.headline for words in shown] == [headline]


def test_a_poor_signal_is_advice_and_does_not_undo_a_match(calibration):
    result = decided(calibration, with_quality(login(calibration), snr_db=2))
    assert (result.person, result.reason, result.advice) == (11, Reason.MATCH, Reason.TOO_NOISY)


def test_the_docs_list_the_checks_in_order_with_their_sentences_and_reasons():
    page = (Path(__file__).parents[2] / "docs" / "decision.md").read_text()
    listed = re.findall(r"^\| \d+ \| (.+) \| (.+) \| `(\w+)` \| (\w+) \|$", page, re.MULTILINE)
    assert listed == [
        (check.name, check.sentence, check.reason, "denied" if check.reason in DENIALS else "inconclusive")
        for check in CHECKS
    ]
