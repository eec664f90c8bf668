"""From an enrolment to templates, and from a probe's features to scores against a gallery. It stores nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from kiosk.decision.comparison import compare
from kiosk.decision.evidence import ModalityEvidence, threshold
from kiosk.decision.findings import Part
from kiosk.decision.policy import Policy
from kiosk.domain.feature_set import Enrolment, FeatureSet
from kiosk.domain.scores import UNKNOWN, Crowd, Scores
from kiosk.domain.signals import Array
from kiosk.experts.background import Background
from kiosk.experts.catalogue import NETWORK_EXPERTS, time_varying
from kiosk.experts.comparators import READING, Comparators, Templates, as_reader, without_phrase
from kiosk.files.arrays import flatten
from kiosk.models.networks import Networks
from kiosk.recognition.gallery import Gallery, Shortlist

DIGIT_MODELS = "digit-models"
# These two judge enrolments, and an operator can override them. Neither is fitted.
_DOUBLE_RATE = 1e-4  # the share of newcomers who may be mistaken for a member
_ANOTHER_FACE_BELOW = 2.2  # impostors' standard deviations above their mean
_COSTLY_COHORT = 4  # so many of the cohort are scored by the built-in experts, which are slow


class Matcher:
    """The studies pass `comparators` that have more experts than the policy needs."""

    def __init__(
        self, background: Background, policy: Policy, networks: Networks | None, comparators: Comparators | None = None
    ) -> None:
        policy.calibration.require(policy.experts, background)
        self.policy = policy
        self.networks = networks
        self.comparators = comparators or Comparators(background, policy.experts)
        self.time_varying = time_varying(background)
        self._of_face = {name for calibrator in policy.calibration.face for name in calibrator.weights}
        self._calibrated = self._of_face.union(*(calibrator.weights for calibrator in policy.calibration.voice))

    @property
    def network_names(self) -> str:
        return self.networks.names if self.networks else ""

    def learn(self, enrolment: Enrolment) -> Templates:
        """Make one person's templates. Digits get their own of voice and lips, and share those of the face."""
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
        """Draw up the shortlist for a probe, and score it.

        A `reading` of digits is compared with the templates of the digits. The experts that need the phrase are asked
        only if the probe is `phrased`.
        """
        if reading:
            select = as_reader
        elif phrased:
            select = _every_template
        else:
            select = without_phrase
        part = self._scored(feature_set, gallery, gallery.shortlist(feature_set, claim, reading), select)
        return replace(part, reading=reading)

    def likeliest_face(self, feature_set: FeatureSet, gallery: Gallery) -> int:
        listed = gallery.shortlist(feature_set)
        return listed.numbers[int(self._face(feature_set, gallery, listed).strongest.argmax())]

    def whose_face(self, takes: Sequence[FeatureSet], gallery: Gallery, besides: int | None) -> int | None:
        """The member, other than `besides`, whose face these samples show. The voice is ignored: it can be put on."""
        lists = [gallery.shortlist(take) for take in takes]
        if not (numbers := sorted({number for listed in lists for number in listed.numbers if number != besides})):
            return None
        listed = Shortlist(numbers, {}, [number for number in lists[0].cohort if number not in (*numbers, besides)])
        evidence = np.median([self._face(take, gallery, listed).strongest for take in takes], axis=0)
        others = len(gallery) - 1 if besides is not None and besides in gallery else len(gallery)
        return numbers[evidence.argmax()] if evidence.max() >= threshold(_DOUBLE_RATE, others) else None

    def is_another_face(self, takes: Sequence[FeatureSet], gallery: Gallery, number: int) -> bool:
        """Whether the samples clearly show someone else. Only the face network can tell, across sittings."""
        faces = [self._face(take, gallery, Shortlist([number])) for take in takes]
        known = [said.z[0] for face in faces if (said := face.on(0)) and said.calibrator.is_network]
        return bool(known) and bool(np.median(known) < _ANOTHER_FACE_BELOW)

    def is_another_voice(self, takes: Sequence[FeatureSet], gallery: Gallery, number: int) -> bool:
        """Whether at least half of the samples miss the threshold that the door sets for this member's voice."""
        parts = [
            self._scored(take, gallery, gallery.shortlist(take, number), _every_template, self._calibrated)
            for take in takes
        ]
        found = [compare(part, self.policy, number).evidence for part in parts]
        passed = [e is not None and e.voice is not None and e.voice >= (e.voice_bar or 0) for e in found]
        return 2 * sum(passed) <= len(passed)

    def _face(self, feature_set: FeatureSet, gallery: Gallery, listed: Shortlist) -> ModalityEvidence:
        calibration = self.policy.calibration
        part = self._scored(feature_set, gallery, replace(listed, rivals={}), _every_template, self._of_face)
        return ModalityEvidence.of(calibration.face, part.scores, len(part.numbers), calibration.members)

    def _scored(
        self,
        feature_set: FeatureSet,
        gallery: Gallery,
        listed: Shortlist,
        select: Callable[[Templates], Templates],
        only: Collection[str] | None = None,
    ) -> Part:
        """Score the shortlist, on the templates that `select` picks from each person's, with `only` those experts."""
        people = [select(gallery[number]) for number in listed.numbers]
        scores = self.comparators.score(feature_set, [*people, *listed.rivals.values()], only)
        unlisted = len(gallery) - len(people) - len(listed.rivals)
        cohort = [select(gallery[number]) for number in listed.cohort]
        crowd = {
            name: Crowd(float(row[row > UNKNOWN].mean()), float(unlisted * (row > UNKNOWN).mean()))
            for name, row in self._cohort_scores(feature_set, cohort, scores, len(people)).items()
        }
        scores = replace(scores, rivals=len(listed.rivals), unlisted=unlisted, crowd=crowd)
        return Part((*listed.numbers, *listed.rivals), scores)

    def _cohort_scores(
        self, feature_set: FeatureSet, cohort: Sequence[Templates], scores: Scores, listed: int
    ) -> dict[str, Array]:
        """By the networks; and by the built-in experts too, unless the networks could score all who are `listed`."""
        if not cohort:
            return {}
        networks = scores.gallery.keys() & NETWORK_EXPERTS
        found = dict(self.comparators.score(feature_set, cohort, networks).gallery)
        if not networks or not all(np.isfinite(scores.gallery[name][:listed]).all() for name in networks):
            built_in = (scores.gallery.keys() & self._calibrated).difference(NETWORK_EXPERTS)
            found |= self.comparators.score(feature_set, cohort[-_COSTLY_COHORT:], built_in).gallery
        return found


def _every_template(templates: Templates) -> Templates:
    return templates
