"""From takes to templates, and from an utterance to scores. It stores nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from kiosk.decision.evidence import ModalityEvidence, threshold
from kiosk.decision.findings import Part
from kiosk.decision.safety import Policy
from kiosk.domain.arrays import flatten
from kiosk.domain.feature_set import Enrolment, FeatureSet
from kiosk.domain.scores import NETWORK_EXPERTS, UNKNOWN, Crowd
from kiosk.experts.background import Background
from kiosk.experts.comparators import READING, Comparators, Templates, as_reader, without_phrase
from kiosk.models.networks import Networks
from kiosk.recognition.gallery import Gallery, Shortlist

DIGIT_MODELS = "digit-models"
_DOUBLE_RATE = 1e-3  # of newcomers who are taken for a member, whom an operator must then let through
_ANOTHER_FACE_BELOW = -10.0
_COSTLY_COHORT = 4  # for the built-in experts


class Matcher:
    def __init__(self, background: Background, policy: Policy, networks: Networks | None) -> None:
        self.policy = policy
        self.networks = networks
        self.comparators = Comparators(background, policy.experts)
        self._of_face = {name for calibrator in policy.calibration.face for name in calibrator.weights}
        self._calibrated = self._of_face.union(*(calibrator.weights for calibrator in policy.calibration.voice))

    def learn(self, enrolment: Enrolment) -> Templates:
        """Digits have their own templates of voice and lips, and share those of the face."""
        templates = dict(self.comparators.enrol(enrolment.takes, enrolment.same_phrase))
        if enrolment.readings:
            from kiosk.liveness.digit_training import train_digits

            readings = [(reading.digits, reading.utterance.mel) for reading in enrolment.readings]
            templates[DIGIT_MODELS] = flatten(train_digits(readings, [take.mel for take in enrolment.takes]))
            reading = self.comparators.enrol([reading.utterance for reading in enrolment.readings], same_phrase=False)
            templates |= {READING + name: template for name, template in reading.items()}
        return templates

    def measure(
        self, feature_set: FeatureSet, gallery: Gallery, claim: int | None, reading: bool = False, phrased: bool = True
    ) -> Part:
        """Unless it is `phrased`, the phrase experts are not asked."""
        view = as_reader if reading else dict if phrased else without_phrase
        return replace(
            self._scored(feature_set, gallery, gallery.shortlist(feature_set, claim, reading), view), reading=reading
        )

    def likeliest_face(self, feature_set: FeatureSet, gallery: Gallery) -> int:
        listed = gallery.shortlist(feature_set)
        return listed.numbers[int(self._face(feature_set, gallery, listed).strongest.argmax())]

    def whose_face(self, takes: Sequence[FeatureSet], gallery: Gallery, but: int | None) -> int | None:
        """The member whom these takes show, by the face alone: other words or a put-on voice change nothing."""
        lists = [gallery.shortlist(take) for take in takes]
        if not (numbers := sorted({number for listed in lists for number in listed.numbers if number != but})):
            return None
        listed = Shortlist(numbers, {}, [number for number in lists[0].cohort if number not in (*numbers, but)])
        evidence = np.median([self._face(take, gallery, listed).strongest for take in takes], axis=0)
        others = len(gallery) - (but is not None and but in gallery)
        return numbers[evidence.argmax()] if evidence.max() >= threshold(_DOUBLE_RATE, others) else None

    def is_another_face(self, takes: Sequence[FeatureSet], gallery: Gallery, number: int) -> bool:
        """Only the face network can tell from one sitting to the next."""
        faces = [self._face(take, gallery, Shortlist([number])) for take in takes]
        known = [face.strongest[0] for face in faces if (said := face.on(0)) and said.calibrator.is_network]
        return bool(known) and bool(np.median(known) < _ANOTHER_FACE_BELOW)

    def is_another_voice(self, takes: Sequence[FeatureSet], gallery: Gallery, number: int) -> bool:
        """Whether most of the takes miss the bar that the door sets for this member's voice."""
        parts = [self._scored(take, gallery, gallery.shortlist(take, number), dict, self._calibrated) for take in takes]
        found = [part.judged(self.policy, number).evidence for part in parts]
        passed = [e is not None and e.voice is not None and e.voice >= (e.voice_bar or 0) for e in found]
        return 2 * sum(passed) <= len(passed)

    def _face(self, feature_set: FeatureSet, gallery: Gallery, listed: Shortlist) -> ModalityEvidence:
        calibration = self.policy.calibration
        part = self._scored(feature_set, gallery, replace(listed, rivals={}), dict, self._of_face)
        return ModalityEvidence.of(calibration.face, part.scores, len(part.numbers), calibration.members)

    def _scored(
        self,
        feature_set: FeatureSet,
        gallery: Gallery,
        listed: Shortlist,
        view: Callable[[Templates], Templates],
        only: Collection[str] | None = None,
    ) -> Part:
        people = [view(gallery[number]) for number in listed.numbers]
        scores = self.comparators.score(feature_set, [*people, *listed.rivals.values()], only)
        unlisted, crowd = len(gallery) - len(people) - len(listed.rivals), {}
        if listed.cohort:
            cohort, asked = [view(gallery[number]) for number in listed.cohort], scores.gallery.keys()
            samples = dict(self.comparators.score(feature_set, cohort, asked & NETWORK_EXPERTS).gallery)
            by_network = [scores.gallery[name][: len(people)] for name in asked & NETWORK_EXPERTS]
            if not (by_network and np.isfinite(by_network).all()):
                built_in = (asked & self._calibrated).difference(NETWORK_EXPERTS)
                samples |= self.comparators.score(feature_set, cohort[-_COSTLY_COHORT:], built_in).gallery
            crowd = {
                name: Crowd(float(row[row > UNKNOWN].mean()), float(unlisted * (row > UNKNOWN).mean()))
                for name, row in samples.items()
            }
        scores = replace(scores, rivals=len(listed.rivals), unlisted=unlisted, crowd=crowd)
        return Part((*listed.numbers, *listed.rivals), scores)
