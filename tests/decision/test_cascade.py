"""The door's own cascade, and its second prompt."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.decision.calibration import Correction
from kiosk.decision.findings import Earlier
from kiosk.domain.decision import Outcome
from kiosk.experts.catalogue import EXPERTS, NETWORK_EXPERTS
from kiosk.experts.classifiers import FACE_AND_VOICE
from kiosk.recognition.fitted import load_corrections
from tests.decision.findings import (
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

cosine = st.floats(-0.2, 1)
SAME_PERSON = Earlier(11, face_likeness=0.9, voice_likeness=0.7)


def in_doubt(calibration):
    """A certain face, and a voice between its floor and its threshold."""
    return with_digits(login(calibration), cosines(calibration, 0.9, 0.42))


@given(cosine, cosine)
def test_the_door_opens_exactly_when_the_deciding_classifier_accepts_with_confidence(calibration, face, voice):
    result = decision(calibration, cosines(calibration, face, voice))
    vote = result.votes[result.decided_by]
    assert (result.person == 11) == (vote.accepts and vote.confidence >= 0.4) == result.checks["Confident"]
    assert result.person is None or result.decided_by == FACE_AND_VOICE
    assert sum(result.votes[name].reliability for name in result.lineup) == pytest.approx(1)


@given(cosine, cosine, st.floats(-50, 50))
def test_no_score_of_a_weak_expert_changes_what_the_networks_decide(calibration, face, voice, spreads):
    scores, swayed = cosines(calibration, face, voice), cosines(calibration, face, voice)
    for name in set(EXPERTS) - set(NETWORK_EXPERTS):
        swayed.gallery[name][0] += spreads * calibration.members[name].spread
    usual, result = decision(calibration, scores), decision(calibration, swayed)
    assert (result.person, result.wants_more, result.path) == (usual.person, usual.wants_more, usual.path)


@pytest.mark.parametrize(
    ("face", "voice", "outcome", "wants_more"),
    [
        (0.8, 0.66, Outcome.GRANTED, False),
        (0.8, 0.42, Outcome.INCONCLUSIVE, True),
        (0.4, 0.66, Outcome.INCONCLUSIVE, True),
        (0.8, 0.15, Outcome.DENIED, False),
        (0.1, 0.66, Outcome.DENIED, False),
    ],
)
def test_doubt_asks_for_more_and_a_confident_answer_does_not(calibration, face, voice, outcome, wants_more):
    result = decision(calibration, cosines(calibration, face, voice))
    assert (result.outcome, result.wants_more) == (outcome, wants_more)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda findings: with_challenge(findings, right=False),
        lambda findings: with_quality(findings, lip_motion=0),
        lambda findings: replace(findings, late=True),
        lambda findings: replace(findings, paused=True),
        lambda findings: replace(findings, earlier=SAME_PERSON),
    ],
    ids=["wrong digits", "still lips", "late", "paused", "the second prompt"],
)
def test_more_is_asked_once_and_only_where_doubt_is_all_that_stands_in_the_way(calibration, spoil):
    assert decided(calibration, in_doubt(calibration)).wants_more
    result = decided(calibration, spoil(in_doubt(calibration)))
    assert (result.person, result.wants_more) == (None, False)


@pytest.mark.parametrize(
    ("change", "person"),
    [({}, 11), ({"candidate": 12}, None), ({"face_likeness": 0.6}, None), ({"voice_likeness": 0.1}, None)],
)
def test_two_prompts_open_only_if_one_person_answered_both(calibration, change, person):
    result = decided(calibration, replace(login(calibration), earlier=replace(SAME_PERSON, **change)))
    assert (result.person, result.prompts) == (person, 2)


@given(st.floats(0.5, 1), st.floats(-0.2, 0.49), cosine)
def test_no_recorded_phrase_makes_up_for_the_voice_that_reads_the_digits(calibration, phrase, digits, likeness):
    findings = with_challenge(login(calibration), phrase_likeness=likeness)
    findings = with_phrase(findings, cosines(calibration, 0.9, phrase))
    assert decided(calibration, with_digits(findings, cosines(calibration, 0.9, digits))).person is None


def test_digits_that_just_pass_alone_do_not_pass_after_a_phrase_in_a_better_and_different_voice(calibration):
    digits = cosines(calibration, 0.9, 0.52)
    findings = with_digits(with_phrase(login(calibration), cosines(calibration, 0.9, 0.85)), digits)
    assert decision(calibration, digits).person == 11
    assert decided(calibration, with_challenge(findings, phrase_likeness=0.45)).checks["One voice"] is False
    assert decided(calibration, with_challenge(findings, phrase_likeness=0.65)).person == 11


def test_digits_that_are_beyond_doubt_need_not_resemble_a_phrase_that_is_the_members_too(calibration):
    findings = with_challenge(with_digits(login(calibration), cosines(calibration, 0.9, 0.8)), phrase_likeness=0.3)
    assert decided(calibration, findings).person == 11
    assert decided(calibration, with_phrase(findings, cosines(calibration, 0.9, 0))).person is None


@given(st.floats(0, 0.3))
def test_a_room_that_lifts_every_members_score_opens_nothing_that_was_shut(calibration, lift):
    scores = scores_of(calibration, 0, 0).among(np.array([0] + [1] * 200))
    scores.gallery["voice-net"][:] = np.array([0.4] + [0.15] * 200) + lift
    findings = replace(login(calibration), challenged=None)
    findings = replace(findings, main=replace(findings.main, numbers=tuple(range(201)), scores=scores))
    assert decided(calibration, findings).checks["Voice"] is False


def test_a_site_keeps_the_thresholds_that_it_raised_under_release_0_2_and_not_those_that_it_lowered(home):
    home.mkdir()
    stored = {"voice-net": {"level": -0.5, "bar": 0.75}, "voice-gmm + gmm-a": {"level": -0.5, "bar": 0}}
    (home / "corrections.json").write_text(json.dumps(stored))
    assert load_corrections(home) == {"voice-net": Correction(bar=0.25), "voice-gmm + gmm-a": Correction(level=-0.5)}
