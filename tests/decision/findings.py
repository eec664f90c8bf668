"""Findings of three members, made to order."""

from dataclasses import replace

import numpy as np

from kiosk.decision.decide import decide
from kiosk.decision.findings import Challenged, Findings, Part
from kiosk.decision.policy import Policy
from kiosk.domain.quality import Quality
from kiosk.domain.scores import Scores
from kiosk.experts.catalogue import EXPERTS
from kiosk.experts.classifiers import parse_rule

FACE = {"F", "face-texture", "face-pattern", "face-net"}
VOICE = {"A", "voice-gmm", "gmm-a", "voice-net"}
NUMBERS = (11, 12, 13)
GOOD = Quality(120, 120, 60, 0.15, 0.01, 0.02, 0.0, 0.9, 1.0, 3.0, 2.5, -25, 30, cut_off=False)


def scores_of(calibration, face, voice, without=(), strength=1.0):
    """Face experts recognise position `face`, and the others position `voice`; None is a stranger."""
    gallery = {}
    for name in set(EXPERTS) - set(without):
        members = calibration.members[name]
        gallery[name] = np.full(3, members.mean - 8 * members.spread)
        if (seen := face if name in FACE else voice) is not None:
            gallery[name][seen] = members.mean + strength * members.spread
    return Scores(gallery, {name: row.min(keepdims=True) for name, row in gallery.items()})


def decided(calibration, findings, rule="kiosk", rate=1e-4):
    return decide(findings, Policy(parse_rule(rule), calibration, rate))


def decision(calibration, scores, rule="kiosk", claim=None, rate=1e-4):
    return decided(calibration, Findings(Part(NUMBERS, scores), (GOOD,), claim), rule, rate)


def login(calibration):
    """Member 11 says the phrase and reads the right digits, in one voice."""
    phrase, digits = (Part(NUMBERS, scores_of(calibration, 0, 0), reading) for reading in (False, True))
    return Findings(phrase, (GOOD,) * 3, None, Challenged(11, True, True, digits, phrase_likeness=0.7))


def with_phrase(findings, scores):
    return replace(findings, main=Part(NUMBERS, scores))


def with_digits(findings, scores):
    return with_challenge(findings, digits=Part(NUMBERS, scores, reading=True))


def with_challenge(findings, **changes):
    return replace(findings, challenged=replace(findings.challenged, **changes))


def with_quality(findings, **changes):
    return replace(findings, qualities=(GOOD, replace(GOOD, **changes), GOOD))


def cosines(calibration, face, voice):
    scores = scores_of(calibration, 0, 0)
    scores.gallery["face-net"][:], scores.gallery["voice-net"][:] = (face, 0.1, 0.1), (voice, 0.15, 0.15)
    return scores
