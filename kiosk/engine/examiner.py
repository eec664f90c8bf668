"""From takes to templates, and from a take to a decision. It stores nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from kiosk.domain.arrays import flatten, rebuild
from kiosk.domain.challenge import Question
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.quality import Quality
from kiosk.domain.rule import parse_rule
from kiosk.domain.scores import PHRASE_EXPERTS
from kiosk.domain.signals import FEATURE_FPS, Array
from kiosk.domain.utterance import Enrolment, Observation, Utterance
from kiosk.engine.judgement import identity, screened
from kiosk.experts.background import Background
from kiosk.experts.panel import Panel, Templates
from kiosk.features.cepstra import level_dbfs
from kiosk.features.summary import DIGITS_MARGIN_S, observe
from kiosk.features.take import Speech, Take
from kiosk.fusion.evidence import Testimony, threshold
from kiosk.fusion.safety import Policy
from kiosk.liveness.digits import Answer, DigitModels
from kiosk.models.networks import Networks

Gallery: TypeAlias = Mapping[int, Templates]  # by member number

DIGIT_MODELS = "digit-models"
_READING = "reading:"  # before the name of an expert's template of the person reading digits
_SHORTEST_PHRASE_S = 0.2  # of sound as loud as the digits
_DOUBLE_RATE = 1e-3  # of newcomers who are taken for a member, whom an operator must then let through
_ANOTHER_FACE_BELOW = -10.0
_FACE_LEAVES_AFTER_S = 0.3


class Examiner:
    def __init__(self, background: Background, policy: Policy, networks: Networks | None) -> None:
        self.policy = policy
        self.networks = networks
        self.panel = Panel(background, policy.experts)

    def learn(self, enrolment: Enrolment) -> Templates:
        """Digits have their own templates of voice and lips, and share those of the face."""
        templates = dict(self.panel.enrol(enrolment.takes, enrolment.same_phrase))
        if enrolment.readings:
            from kiosk.liveness.digit_training import train_digits

            readings = [(reading.digits, reading.utterance.mel) for reading in enrolment.readings]
            templates[DIGIT_MODELS] = flatten(train_digits(readings, [take.mel for take in enrolment.takes]))
            reading = self.panel.enrol([reading.utterance for reading in enrolment.readings], same_phrase=False)
            templates |= {_READING + name: template for name, template in reading.items()}
        return templates

    def whose_face(self, takes: Sequence[Utterance], gallery: Gallery) -> int | None:
        """The member whom these takes show, by the face alone: other words or a put-on voice change nothing."""
        if not gallery:
            return None
        evidence = np.median([self._face(take, gallery).strongest for take in takes], axis=0)
        return list(gallery)[evidence.argmax()] if evidence.max() >= threshold(_DOUBLE_RATE, len(gallery)) else None

    def is_another_face(self, takes: Sequence[Utterance], templates: Templates) -> bool:
        """Only the face network can tell from one sitting to the next."""
        faces = [self._face(take, {0: templates}) for take in takes]
        known = [face.strongest[0] for face in faces if (said := face.on(0)) and said.witness.is_network]
        return bool(known) and bool(np.median(known) < _ANOTHER_FACE_BELOW)

    def examine(
        self, take: Take, gallery: Gallery, claim: int | None = None, question: Question | None = None
    ) -> tuple[Decision, Observation]:
        if question is None or not gallery:
            seen = observe(take, self.networks)
            return screened(self._identity(seen, gallery, self.policy, claim), [seen.quality]), seen
        whole = observe(take, self.networks, voice=False)
        reader = list(gallery)[self._face(whole.utterance, gallery).strongest.argmax()] if claim is None else claim
        decision, parts = self._hear(take, gallery, claim, question, reader)
        if decision.candidate is not None and decision.candidate != reader:
            reader = decision.candidate
            decision, parts = self._hear(take, gallery, claim, question, reader)
        if decision.candidate != reader:
            decision = _refused(decision, Outcome.INCONCLUSIVE, Reason.UNVERIFIED)
        decision = screened(decision, [whole.quality, *parts])
        finished = DIGIT_MODELS in gallery[reader]
        return decision if finished else _refused(decision, Outcome.INCONCLUSIVE, Reason.NO_DIGITS), whole

    def _hear(
        self, take: Take, gallery: Gallery, claim: int | None, question: Question, reader: int
    ) -> tuple[Decision, list[Quality]]:
        """Cut the take where `reader`'s models hear the digits begin, and judge each part. Both must name them."""
        speech, answer = take.heard(), hear_digits(take, gallery[reader], question.digits)
        if answer is None:
            unphrased = {number: _without_phrase(templates) for number, templates in gallery.items()}
            decision = self._identity(observe(take, self.networks), unphrased, self.policy, claim)
            decision = replace(decision, challenge=False)
            return _refused(decision, Outcome.DENIED, Reason.WRONG_DIGITS) if DIGIT_MODELS in gallery[
                reader
            ] else decision, []

        spoken = answer.spoken
        digits = observe(take, self.networks, speech.only(spoken))
        read_by = _as_seen_to_the_end(digits.quality, speech, take.times_s[spoken][-1])
        readers = {number: _as_reader(templates) for number, templates in gallery.items()}
        strict = replace(self.policy, strict_voice=True)
        before = speech.only(speech.active & (np.arange(len(spoken)) < spoken.argmax()))
        if not (_holds_phrase(take, before, spoken) if question.phrase is None else question.phrase):
            decision, parts = self._identity(digits, readers, strict, claim), [read_by]
        else:
            phrase = observe(take, self.networks, before)
            # A phrase that was left out is too short: the digits show that there was speech, and a face.
            said = phrase.quality if phrase.quality.speech_s else replace(read_by, speech_s=1 / FEATURE_FPS)
            decision, parts = self._identity(phrase, gallery, self.policy, claim), [read_by, said]
            second = self._identity(digits, readers, replace(strict, rule=parse_rule("kiosk")), reader)
            decision = replace(decision, digits_evidence=second.evidence)
            if second.person is None:
                outcome = Outcome.DENIED if second.reason is Reason.CONTRADICTION else Outcome.INCONCLUSIVE
                reason = Reason.CONTRADICTION if second.reason is Reason.CONTRADICTION else Reason.OTHER_READER
                decision = _refused(decision, outcome, reason)
        decision = replace(decision, challenge=answer.fits(question.digits))
        return decision if decision.challenge else _refused(decision, Outcome.DENIED, Reason.WRONG_DIGITS), parts

    def _identity(self, seen: Observation, gallery: Gallery, policy: Policy, claim: int | None) -> Decision:
        scores = self.panel.score(seen.utterance, list(gallery.values()))
        return identity(scores, list(gallery), policy, claim)

    def _face(self, utterance: Utterance, gallery: Gallery) -> Testimony:
        calibration = self.policy.calibration
        experts = {name for witness in calibration.face for name in witness.weights}
        scores = self.panel.score(utterance, list(gallery.values()), experts)
        return Testimony.hear(calibration.face, scores, len(gallery), calibration.members)


def hear_digits(take: Take, templates: Templates, prompt: str | None = None) -> Answer | None:
    """By this person's models, over all the frames of the take; None without models, or with too little sound."""
    rows = take.rows(take.heard(), DIGITS_MARGIN_S)
    answer = (
        rebuild(DigitModels, templates[DIGIT_MODELS]).hear(take.mel[rows], prompt)
        if DIGIT_MODELS in templates
        else None
    )
    return answer and replace(answer, spoken=np.pad(answer.spoken, (rows.start, len(take.mel) - rows.stop)))


def _refused(decision: Decision, outcome: Outcome, reason: Reason) -> Decision:
    """An earlier refusal keeps its reason."""
    return decision if decision.person is None else replace(decision, outcome=outcome, reason=reason)


def _without_phrase(templates: Templates) -> Templates:
    return {name: template for name, template in templates.items() if name not in PHRASE_EXPERTS}


def _as_reader(templates: Templates) -> Templates:
    own = {name.removeprefix(_READING): template for name, template in templates.items() if name.startswith(_READING)}
    return {**_without_phrase(templates), **own}


def _holds_phrase(take: Take, before: Speech, spoken: Array) -> bool:
    """Sound from further off than the person is not their phrase."""
    levels = level_dbfs(take.mel)
    return bool((levels[before.active] > np.median(levels[spoken])).sum() >= _SHORTEST_PHRASE_S * FEATURE_FPS)


def _as_seen_to_the_end(quality: Quality, speech: Speech, last_digit_ends_s: float) -> Quality:
    """A track has no gap, so one that is seen in both parts and lasts until the last digit is unbroken."""
    lasted = bool(speech.views) and speech.views[-1].t_s >= last_digit_ends_s - _FACE_LEAVES_AFTER_S
    return quality if lasted else replace(quality, face_share=0.0)
