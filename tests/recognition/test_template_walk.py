"""Nobody can walk a template towards themselves: as rules for all inputs, and on real faces and voices."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.quality import FAULTS
from kiosk.experts.catalogue import NETWORK_EXPERTS
from kiosk.models.network_catalogue import NETWORK_NAMES
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks, unit
from kiosk.recognition.learning import is_sure
from tests.recognition.later_days import Door, Study, mixed, morphed, network_matcher, read_people

seeds, shares = st.integers(0, 2**32), st.floats(0, 1)
walks = st.lists(shares, min_size=1, max_size=8)


@pytest.fixture(scope="module")
def matcher():
    return network_matcher(SimpleNamespace(names=NETWORK_NAMES))


def someone(rng):
    face, voice = (unit(rng.normal(size=(1, size))) for size in (256, 192))
    nothing = np.zeros(0)
    voiced, faults = np.ones(1, bool), np.zeros(len(FAULTS))
    return FeatureSet(nothing, voiced, nothing, nothing, np.zeros((1, 255)), nothing, face, voice, faults=faults)


def cast(matcher, seed, size=4):
    """A door with these members, the feature set of member 0, and that of an attacker."""
    rng = np.random.default_rng(seed)
    attacker, *members = (someone(rng) for _ in range(size + 1))
    enrolled = {n: matcher.comparators.enrol([member], False) for n, member in enumerate(members)}
    return Door(matcher, enrolled), members[0], attacker


@given(seeds, walks, shares, shares)
def test_whatever_is_planted_no_cosine_moves_by_more_than_the_cap(matcher, seed, walk, share, blur):
    door, member, attacker = cast(matcher, seed)
    for step in walk:
        door.plant(morphed(member, attacker, step), 0)
    probe = replace(morphed(member, attacker, share), face_blur=blur)
    scores = matcher.comparators.score(probe, [door.enrolled[0], door.gallery[0]]).gallery
    assert all(np.ptp(scores[name]) <= 0.05 + 1e-9 for name in NETWORK_EXPERTS)


@given(seeds, walks, shares, st.sampled_from([1, 4, 9]))
def test_whatever_is_planted_the_same_samples_are_sure(matcher, seed, walk, share, size):
    door, member, attacker = cast(matcher, seed, size)
    probe = morphed(member, attacker, share)
    at_first = is_sure(matcher, door.gallery, probe, 0)
    for place, step in enumerate(walk):
        door.plant(morphed(member, attacker, step), place % size)
    assert is_sure(matcher, door.gallery, probe, 0) == at_first


@given(seeds)
def test_a_sample_needs_both_her_face_and_her_voice(matcher, seed):
    door, member, attacker = cast(matcher, seed)
    probes = member, mixed(member, attacker), mixed(attacker, member)
    assert [is_sure(matcher, door.gallery, probe, 0) for probe in probes] == [True, False, False]


def test_a_sample_must_pass_with_a_margin(matcher):
    door, member, attacker = cast(matcher, seed=0)
    probes = [mixed(member, morphed(member, attacker, share)) for share in np.linspace(0, 1, 101)]
    opening = sum(door.opens(probe, 0) for probe in probes)
    assert 0 < sum(is_sure(matcher, door.gallery, probe, 0) for probe in probes) < opening - 3


@given(seeds, shares)
def test_a_poor_signal_makes_no_sample_sure(matcher, seed, share):
    door, member, attacker = cast(matcher, seed)
    clean = replace(mixed(member, morphed(member, attacker, share)), faults=np.zeros(len(FAULTS)))
    noisy = replace(clean, faults=np.ones(len(FAULTS)))
    assert is_sure(matcher, door.gallery, noisy, 0) == is_sure(matcher, door.gallery, clean, 0)


@pytest.fixture(scope="module")
def study(data, models):
    networks = Networks(find_networks(models))
    return Study(network_matcher(networks), read_people(networks, data / "timit-swapped" / "clips.csv"))


@pytest.mark.parametrize("expert", NETWORK_EXPERTS)
def test_a_month_of_tries_by_the_likest_person_gains_them_next_to_nothing(study, expert):
    before, after = (study.walk(rule, expert, with_morphs=False) for rule in ("no learning", "Kiosk"))
    assert after["got a sample in"] <= after["attackers"] / 8
    assert after["opened"] <= before["opened"] + before["tries"] / 20


@pytest.mark.parametrize("expert", NETWORK_EXPERTS)
def test_morphs_that_walk_a_naive_learner_to_the_attacker_stop_short(study, expert):
    naive, kiosk = (study.walk(rule, expert, with_morphs=True) for rule in ("naive", "Kiosk"))
    assert naive["opened"] > naive["tries"] / 2
    assert kiosk["opened"] < naive["opened"] / 2
