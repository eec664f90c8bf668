"""From one attempt's sample to its findings. What can be done in the pauses is, so that little is left at the end."""

from dataclasses import dataclass, replace

import numpy as np

from kiosk.decision.decide import case_of
from kiosk.decision.findings import UNSCORED, Challenged, Findings
from kiosk.domain.challenge import Question
from kiosk.domain.feature_set import FeatureSet, Observation
from kiosk.domain.quality import Quality
from kiosk.domain.signals import FEATURE_FPS, Array
from kiosk.experts.comparators import Templates
from kiosk.features.cepstra import level_dbfs
from kiosk.features.sample import Sample, Speech
from kiosk.features.summary import DIGITS_MARGIN_S, observe
from kiosk.files.arrays import rebuild
from kiosk.liveness.digits import EARLY_ENDS, Answer, DigitModels
from kiosk.recognition.gallery import Gallery
from kiosk.recognition.matcher import DIGIT_MODELS, Matcher
from kiosk.recognition.second_prompt import FirstPrompt, Phrase

# Design limits; no corpus was used to fit them.
_SHORTEST_PHRASE_S = 0.2  # of sound as loud as the digits; with less before them, there was no phrase
_FACE_LEAVES_AFTER_S = 0.3  # the face must be seen until this long before the last digit ends
# Which frames count as speech changes a little as the room's level becomes known. Scores that were prepared in a pause
# still serve if no more than this share of the frames has changed.
_SAME_WITHIN = 0.1
_LONGEST_PREPARED_S = 6  # longer speech is no longer just the phrase


@dataclass(frozen=True)
class _Prepared:
    """The speech up to a pause, scored in case it is the phrase."""

    track: int
    frames: Array
    phrase: Phrase

    def serves(self, speech: Speech) -> bool:
        """Whether `speech` is of the same face, and all but the same frames."""
        same_face = bool(speech.views) and speech.views[0].track == self.track
        return same_face and len(np.setxor1d(self.frames, _frames(speech))) <= _SAME_WITHIN * len(self.frames)


@dataclass(frozen=True)
class _Heard:
    """The digits in the sample so far, as one member's digit models hear them."""

    frames: int  # how long the sample was
    whole: Observation
    reader: int
    answer: Answer | None


class Analysis:
    """Of one growing sample. Without a `question` it is a phrase alone. With a `first` prompt it is the second."""

    def __init__(
        self,
        matcher: Matcher,
        gallery: Gallery,
        claim: int | None = None,
        question: Question | None = None,
        first: FirstPrompt | None = None,
    ) -> None:
        self._first = first
        self.as_first_prompt: FirstPrompt | None = None  # what a second prompt could build on, once digits are heard
        self._matcher, self._gallery, self._claim, self._question = matcher, gallery, claim, question
        self._prepared: list[_Prepared] = []
        self._heard: _Heard | None = None
        self._pauses = 0
        self.digits: FeatureSet | None = None  # the features of the digits, once `findings` has scored them

    def forget(self) -> None:
        """Drop all that was worked out in the pauses, because the gallery has changed."""
        self._prepared, self._heard = [], None

    def at_pause(self, sample: Sample) -> bool:
        """Return whether the digits have plainly all been read. If not, score the speech in case it is the phrase.

        Only the first `EARLY_ENDS` pauses can end a sample, since each is one more chance of a lucky pass.
        """
        speech, question = sample.speech(), self._question
        if speech.span is None or not speech.views or not self._has_someone_to_compare():
            return False
        self._pauses += 1
        if question and self._pauses <= EARLY_ENDS:
            answer = self._hear(sample, question).answer
            if answer and answer.is_plainly(question.digits):
                return True
        short = speech.span.stop - speech.span.start <= _LONGEST_PREPARED_S * FEATURE_FPS
        if question is None or (short and question.phrase is not False):
            self._prepared.append(_Prepared(speech.views[0].track, _frames(speech), self._phrase(sample, speech)))
        return False

    def findings(self, sample: Sample) -> tuple[Findings, Observation]:
        """With the features and the quality of the whole sample."""
        question, networks = self._question, self._matcher.networks
        if not self._has_someone_to_compare():
            whole = observe(sample, None)
            return Findings(UNSCORED, (whole.quality,), self._claim), whole
        if question is None:
            whole = observe(sample, networks, voice=False)
            return Findings(self._phrase(sample).part, (whole.quality,), self._claim), whole
        heard = self._hear(sample, question)
        found = self._challenged(sample, question, heard)
        named = case_of(found, self._matcher.policy).main.candidate
        if named is not None and named != heard.reader:
            # The likeliest face is not the candidate, whose own models must hear the digits.
            answer = hear_digits(sample, self._gallery[named], question.digits)
            found = self._challenged(sample, question, replace(heard, reader=named, answer=answer))
        return found, heard.whole

    def _has_someone_to_compare(self) -> bool:
        return len(self._gallery) > 0 if self._claim is None else self._claim in self._gallery

    def _hear(self, sample: Sample, question: Question) -> _Heard:
        """Listen for the digits with the models of the claimed member, or else of the likeliest face."""
        if self._heard is None or self._heard.frames != len(sample.mel):
            whole = observe(sample, self._matcher.networks, voice=False)
            reader = self._claim
            if reader is None:
                reader = self._matcher.likeliest_face(whole.feature_set, self._gallery)
            answer = hear_digits(sample, self._gallery[reader], question.digits)
            self._heard = _Heard(len(sample.mel), whole, reader, answer)
        return self._heard

    def _challenged(self, sample: Sample, question: Question, heard: _Heard) -> Findings:
        """Cut the sample where the digits begin, and measure each part by itself."""
        matcher, gallery, claim, answer = self._matcher, self._gallery, self._claim, heard.answer
        right = answer is not None and answer.fits(question.digits)
        challenged = Challenged(heard.reader, DIGIT_MODELS in gallery[heard.reader], right)
        if answer is None:
            part = matcher.measure(observe(sample, matcher.networks).feature_set, gallery, claim, phrased=False)
            return Findings(part, (heard.whole.quality,), claim, challenged)

        speech, spoken = sample.heard(), answer.spoken
        digits = observe(sample, matcher.networks, speech.only(spoken))
        self.digits = digits.feature_set
        first, fresh, earlier = self._first, digits.feature_set, None
        if first:
            fresh, earlier = first.pooled_with(fresh)
        read = matcher.measure(fresh, gallery, heard.reader, reading=True)
        read_by = _as_seen_to_the_end(digits.quality, speech, sample.times_s[spoken][-1])
        before = speech.only(speech.active & (np.arange(len(spoken)) < spoken.argmax()))
        with_phrase = _holds_phrase(sample, before, spoken) if question.phrase is None else question.phrase
        phrase, qualities = first.phrase if first else None, [heard.whole.quality, read_by]
        if with_phrase:
            phrase, said = self._phrase(sample, before), observe(sample, None, before).quality
            # If the phrase was left out, the digits show that there was a face and speech: the advice is "too short".
            qualities.append(said if said.speech_s else replace(read_by, speech_s=1 / FEATURE_FPS))
        self.as_first_prompt = FirstPrompt(heard.reader, fresh, phrase)
        if phrase:
            challenged = replace(challenged, digits=read, phrase_likeness=phrase.likeness_to(fresh))
        return Findings(phrase.part if phrase else read, tuple(qualities), claim, challenged, earlier=earlier)

    def _phrase(self, sample: Sample, speech: Speech | None = None) -> Phrase:
        """Score `speech`, or else the whole sample, as the phrase. Scores from a pause are used where they serve."""
        for prepared in reversed(self._prepared):
            if prepared.serves(speech or sample.heard()):
                return prepared.phrase
        seen = observe(sample, self._matcher.networks, speech)
        return Phrase.of(self._matcher.measure(seen.feature_set, self._gallery, self._claim), seen.feature_set)


def hear_digits(sample: Sample, templates: Templates, prompt: str | None = None) -> Answer | None:
    """What this person's digit models hear in the sample; None if they have none, or there is too little sound."""
    if DIGIT_MODELS not in templates:
        return None
    rows = sample.rows(sample.heard(), DIGITS_MARGIN_S)
    answer = rebuild(DigitModels, templates[DIGIT_MODELS]).hear(sample.mel[rows], prompt)
    return answer and replace(answer, spoken=np.pad(answer.spoken, (rows.start, len(sample.mel) - rows.stop)))


def _frames(speech: Speech) -> Array:
    """The indices of the frames of speech."""
    span = speech.span or slice(0, 0)
    return np.asarray(span.start + np.flatnonzero(speech.active[span]))


def _holds_phrase(sample: Sample, before: Speech, spoken: Array) -> bool:
    """Whether enough of the sound before the digits is as loud as they are. Fainter sound is someone else's."""
    levels = level_dbfs(sample.mel)
    return bool((levels[before.active] > np.median(levels[spoken])).sum() >= _SHORTEST_PHRASE_S * FEATURE_FPS)


def _as_seen_to_the_end(quality: Quality, speech: Speech, last_digit_ends_s: float) -> Quality:
    """The digits' quality, with the face marked as lost unless its track lasts until the last digit.

    A track has no gaps, so one that is seen in both parts and lasts that long is one face throughout.
    """
    lasted = bool(speech.views) and speech.views[-1].t_s >= last_digit_ends_s - _FACE_LEAVES_AFTER_S
    return quality if lasted else replace(quality, face_share=0.0)
