from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.decision.decide import decide
from kiosk.decision.findings import Findings
from kiosk.decision.policy import Policy
from kiosk.experts.classifiers import parse_rule
from kiosk.experts.comparators import Comparators
from kiosk.features.summary import observe
from kiosk.features.vision import Vision
from kiosk.models.network_catalogue import NETWORK_NAMES
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks, unit
from kiosk.recognition.gallery import Gallery, index_entry_of
from kiosk.recognition.matcher import Matcher
from kiosk.recognition.recordings import read_sample
from tests.media import javanese

FACES = ("face-net", "face-texture", "face-pattern")


@pytest.fixture(scope="module")
def networks(models):
    return Networks(find_networks(models))


@pytest.fixture(scope="module")
def lfw(data, networks):
    """150 people's photos: the first of each to enrol with, and the second to try."""
    vision, folders = Vision(networks), sorted(path.parent for path in (data / "lfw").glob("*/2.jpg"))[:150]
    pairs = [[observe(read_sample(p, vision), networks).feature_set for p in sorted(f.iterdir())[:2]] for f in folders]
    return [pair for pair in pairs if all(len(photo.face_dct) for photo in pair)]


@pytest.mark.parametrize("loaded", [NETWORK_NAMES, ""])
def test_the_shortlist_holds_the_enrolled_face_and_whomever_the_network_would_name(lfw, background, loaded):
    comparators, voice = Comparators(background, FACES), {"voice-net": {"direction": np.zeros(192)}}
    people = [comparators.enrol([first], False) for first, _ in lfw]
    gallery = Gallery.of({n: {**person, **voice} for n, person in enumerate(people)}, background, loaded)
    assert [n for n, (enrolled, _) in enumerate(lfw) if n not in gallery.shortlist(enrolled).numbers] == []
    if loaded:  # the index holds the face network's whole template, so it loses nobody whom a full search would name
        for _, probe in lfw:
            named = comparators.score(probe, people, ["face-net"]).gallery["face-net"].argmax()
            assert named in gallery.shortlist(probe).numbers


def test_among_many_the_shortlist_decides_as_scoring_everyone_would(data, lfw, networks, background, calibration):
    policy, vision, rng = Policy(parse_rule("kiosk"), calibration, 1e-4), Vision(networks), np.random.default_rng(0)
    matcher = Matcher(background, policy, networks)
    seen = {
        who: [observe(read_sample(javanese(data, who, 2, mood), vision), networks) for mood in (1, 3, 4, 5, 2)]
        for who in (1, 3, 5)
    }
    members = [matcher.comparators.enrol([take.feature_set for take in seen[who][:-1]], True) for who in (1, 3)]
    voices = ({**members[0]["voice-net"], "direction": unit(background.voice_embeddings.sample(rng)[0])} for _ in lfw)
    others = [
        {**Comparators(background, FACES, 0).enrol([first], False), "voice-net": next(voices)} for first, _ in lfw
    ]
    everyone = dict(enumerate([*members, *others], 1))
    gallery, decided = Gallery.of(everyone, background, NETWORK_NAMES), []
    for face, voice in ((1, 1), (3, 3), (5, 5), (1, 3)):
        probe = seen[face][-1]
        heard = seen[voice][-1].feature_set
        feature_set = replace(
            probe.feature_set, voice_embeddings=heard.voice_embeddings, voice_weights=heard.voice_weights
        )
        listed = matcher.measure(feature_set, gallery, None)
        whole = replace(
            listed, numbers=tuple(everyone), scores=matcher.comparators.score(feature_set, list(everyone.values()))
        )
        stored = Findings.from_json(Findings(listed, (probe.quality,)).as_json())
        quick, full = decide(stored, policy), decide(Findings(whole, (probe.quality,)), policy)
        assert len(listed.numbers) <= 6
        assert (quick.person, quick.evidence.threshold) == (full.person, full.evidence.threshold)
        assert quick.person is None or quick.score == pytest.approx(full.score, rel=0.1)
        decided.append(quick.person)
    assert decided == [1, 2, None, None]


@given(st.lists(st.tuples(st.integers(1, 12), st.booleans()), max_size=60))
def test_after_any_comings_and_goings_each_person_is_found_by_their_own_face(background, ada_takes, changes):
    gallery, present = Gallery(dict, background, NETWORK_NAMES), set()
    voiceless = {"voice-net": {"direction": np.zeros(192)}}
    for number, comes in changes:
        face = {"direction": np.eye(256)[number], "networks": np.array(NETWORK_NAMES)}
        gallery.put(number, index_entry_of({"face-net": face, **voiceless}, background)) if comes else gallery.remove(
            number
        )
        present = present | {number} if comes else present - {number}
    assert len(gallery) == len(present)
    for number in range(1, 13):
        probe = replace(ada_takes[0][1].feature_set, face_embeddings=np.eye(256)[[number]], face_weights=np.ones(1))
        assert (number in gallery.shortlist(probe).numbers) == (number in present)
