from dataclasses import replace

import numpy as np
import pytest

from kiosk.domain.scores import UNKNOWN
from kiosk.experts.catalogue import EXPERTS, NETWORK_EXPERTS, PHRASE_EXPERTS, time_varying
from kiosk.experts.comparators import Comparators
from kiosk.experts.faces import Eigenfaces
from kiosk.experts.stream_gmms import StreamWeights
from kiosk.features.summary import observe
from kiosk.files.arrays import rebuild
from kiosk.models.mllt import RotatedGmm
from kiosk.models.subspace import Subspace
from kiosk.recognition.recordings import read_sample
from tests.media import persona

BUILT_IN = set(EXPERTS) - set(NETWORK_EXPERTS)


@pytest.fixture(scope="module")
def comparators(background):
    return Comparators(background, EXPERTS)


@pytest.fixture(scope="module")
def said(vision):
    return {
        name: [observe(read_sample(persona(name, n), vision), None).feature_set for n in (1, 2, 3, 4)]
        for name in ("ada", "ben")
    }


@pytest.fixture(scope="module")
def gallery(comparators, said):
    return [comparators.enrol(takes[:3], same_phrase=True) for takes in said.values()]


def test_every_built_in_expert_prefers_the_speaker_to_the_other_person_and_to_the_cohort(comparators, said, gallery):
    for speaker, takes in enumerate(said.values()):
        scores = comparators.score(takes[3], gallery)
        assert set(scores.gallery) == BUILT_IN
        assert scores.abstentions == {"face-net": "no face network", "voice-net": "no voice network"}
        for name, row in scores.gallery.items():
            assert row[speaker] > max(row[1 - speaker], *scores.cohort[name]), name


def test_a_persons_score_does_not_depend_on_who_else_is_enrolled(comparators, said, gallery):
    few, many = (
        comparators.score(said["ada"][3], people).gallery for people in (gallery[:1], [gallery[1]] * 20 + gallery[:1])
    )
    for name in BUILT_IN:
        assert many[name][-1] == pytest.approx(few[name][0], abs=1e-3)


def test_phrase_experts_do_not_know_someone_who_enrolled_on_free_speech(comparators, said, gallery):
    scores = comparators.score(said["ada"][3], [comparators.enrol(said["ada"][:3], same_phrase=False), gallery[1]])
    assert {name for name, row in scores.gallery.items() if row[0] == UNKNOWN} == set(PHRASE_EXPERTS)


def test_eigenfaces_score_faceness_less_the_least_distance(said):
    expert = Eigenfaces(Subspace(np.zeros(3), np.eye(3)[:2], np.ones(2)))
    enrolled, seen = (
        replace(said["ada"][0], face_dct=np.array(rows))
        for rows in ([[0, 0, 9], [10, 0, 9]], [[13, 4, 2], [50, 50, 2]])
    )
    assert expert.score(seen, [expert.enrol([enrolled])]) == pytest.approx([2 - 5])


def test_a_verification_model_is_scored_against_the_background_as_in_equation_2(comparators, said, gallery):
    expert, template, probe = comparators.experts["gmm-a"], gallery[0]["gmm-a"], said["ada"][3]
    person, world, frames = rebuild(RotatedGmm, template), expert.world.model, expert.features(probe)

    def best(model):
        gmm, offsets = model.gmm, (frames @ model.transform.T)[:, None] - model.gmm.means
        return (
            np.log(gmm.weights) - 0.5 * (np.log(2 * np.pi * gmm.variances) + offsets**2 / gmm.variances).sum(2)
        ).max(1)

    assert expert.score(probe, [template]) == pytest.approx([(best(person) - best(world)).mean()], abs=1e-3)
    np.testing.assert_array_equal(person.gmm.weights, world.gmm.weights)
    assert not np.allclose(person.transform, world.transform)


def test_the_discriminant_is_equation_3_for_each_frame():
    weights = StreamWeights(
        phi=np.array([[0.75, 0.5], [0.25, 0.5]]),
        psi=np.array([[1, 0.25], [0, 0.75]]),
        scores=np.array([[2, 4], [8, -4]]),
    )
    assert weights.discriminant == pytest.approx((1.75 * 2 + 0.25 * 8 + 0.75 * 4 - 1.25 * 4) / 2)


def test_weight_moves_to_the_voice_while_the_lips_are_frozen_or_lost(background, said, gallery):
    expert, probe, template = time_varying(background), said["ada"][3], gallery[0]["time-varying"]
    fault = (probe.lip_t_s > 0.9) & (probe.lip_t_s < 2)
    frozen = replace(probe, lips=np.where(fault[:, None], probe.lips[fault][0], probe.lips))
    lost = replace(probe, lips=probe.lips[~fault], lip_t_s=probe.lip_t_s[~fault])
    middle = np.abs(np.flatnonzero(probe.voiced) / 100 - 1.45) < 0.1
    whole, stuck, gone = (expert.weigh(feature_set, [template])[0] for feature_set in (probe, frozen, lost))
    assert whole.phi[0, middle].max() < 0.8 < stuck.phi[0, middle].min()
    assert (gone.phi[0, middle] == 1).all()
    assert (gone.psi[0, middle] == 1).all()
    np.testing.assert_allclose([whole.phi.sum(axis=0), whole.psi.sum(axis=0)], 1)
