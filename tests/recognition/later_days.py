"""What members gain by learning from later days, and what attackers do, on real faces and voices.

    python -m tests.recognition.later_days MODELS FACES.csv [VOICES.csv]

It runs the door's matcher, thresholds and rules of learning on stills and sound. There are no lips and no digits, so
every check of liveness counts as passed. With two lists, each speaker is lent a face from the first.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.decision.comparison import compare
from kiosk.decision.policy import DIGITS_RULE, Policy
from kiosk.domain.assets import ASSETS
from kiosk.domain.quality import FAULTS
from kiosk.domain.settings import DEFAULT_FALSE_ACCEPT_RATE
from kiosk.domain.signals import SAMPLE_RATE, Sound
from kiosk.evaluation.protocol.manifest import read_manifest
from kiosk.experts.catalogue import NETWORK_EXPERTS
from kiosk.experts.comparators import Comparators
from kiosk.experts.embeddings import LEARNT, face_direction, voice_direction
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Vision
from kiosk.models.network_files import find_networks
from kiosk.models.networks import Networks, unit
from kiosk.recognition.fitted import load_fitted
from kiosk.recognition.gallery import Gallery, after_learning
from kiosk.recognition.learning import is_sure, passes_thresholds
from kiosk.recognition.matcher import Matcher
from kiosk.store.later_samples import MOST_SAMPLES, LaterSample

PROBE_S, ENROLMENT_CLIP_S = 3, 6
WALK_DAYS = 30
RULES = ("no learning", "Kiosk", "naive")  # the last learns from every pass against the template so far, with no cap


def read_people(networks, faces, voices=None):
    """For each person, the feature sets of each sitting. The first sitting enrols."""
    vision = Vision(networks)

    def sights(clip):
        frames = list(Recording(clip.path).frames())
        vision.forget()
        return vision.watch([frames[len(frames) // 2]])

    def features(face, voice, enrolling):
        samples = Recording(voice.path).whole_sound().samples
        sound = Sound(0, samples[: (ENROLMENT_CLIP_S if enrolling else PROBE_S) * SAMPLE_RATE])
        seen, heard = observe(Sample.of(sights(face), None), networks), observe(Sample.of([], sound), networks)
        face_set = seen.feature_set
        return replace(
            heard.feature_set,
            face_dct=face_set.face_dct,
            face_embeddings=face_set.face_embeddings,
            face_weights=face_set.face_weights,
            faults=np.zeros(len(FAULTS)),
        )

    speakers = _grouped(read_manifest(voices or faces), "person")
    photographed = sorted(_grouped(read_manifest(faces), "person"), key=len, reverse=True)
    people = []
    for clips, photos in zip(speakers, photographed, strict=False):
        sittings, person = _grouped(clips, "session"), []
        for day, sitting in enumerate(sittings):
            shown = np.resize(photos[day :: len(sittings)], len(sitting)) if voices else sitting
            sets = [features(face, voice, day == 0) for face, voice in zip(shown, sitting, strict=True)]
            person.append([s for s in sets if len(s.face_embeddings) and len(s.voice_embeddings)])
        people.append([sitting for sitting in person if sitting])
    return people


def _grouped(clips, column):
    groups = defaultdict(list)
    for clip in clips:
        groups[getattr(clip, column)].append(clip)
    return list(groups.values())


def network_matcher(networks):
    background, calibration = load_fitted(ASSETS)
    policy = Policy(DIGITS_RULE, calibration, DEFAULT_FALSE_ACCEPT_RATE)
    return Matcher(background, policy, networks, Comparators(background, NETWORK_EXPERTS))


def mixed(face_of, voice_of):
    return replace(voice_of, face_embeddings=face_of.face_embeddings, face_weights=face_of.face_weights)


def morphed(start, end, share):
    """A probe whose face and voice are that share of the way from one's embeddings to the other's."""
    face, voice = (unit((1 - share) * of(start) + share * of(end)) for of in (face_direction, voice_direction))
    one = np.ones(1)
    return replace(start, face_embeddings=face[None], voice_embeddings=voice[None], face_weights=one, voice_weights=one)


class Door:
    """A gallery of these enrolments, by member number, that learns by one of `RULES`."""

    def __init__(self, matcher, enrolled, rule="Kiosk"):
        self.matcher, self.enrolled, self.rule = matcher, enrolled, rule
        self.templates, self.samples = dict(enrolled), defaultdict(list)
        self.gallery = Gallery.of(self.templates, matcher.comparators.background, matcher.network_names)

    def opens(self, probe, member):
        part = self.matcher.measure(probe, self.gallery, None, reading=True)
        return passes_thresholds(compare(part, self.matcher.policy), member)

    def learns(self, probe, member):
        if self.rule == "no learning" or not self.opens(probe, member):
            return False
        if self.rule == "Kiosk" and not is_sure(self.matcher, self.gallery, probe, member):
            return False
        self.plant(probe, member)
        return True

    def plant(self, probe, member):
        self.samples[member].append(LaterSample(None, None, face_direction(probe), voice_direction(probe)))
        learnt = after_learning(self.enrolled[member], self.samples[member][-MOST_SAMPLES:])
        if self.rule == "naive":
            learnt |= {name: {**learnt[name], "direction": learnt[name][LEARNT]} for name in NETWORK_EXPERTS}
        self.templates[member] = learnt
        self.gallery.unload_member(member)


class Study:
    def __init__(self, matcher, people):
        self.matcher = matcher
        self.enrolled = {n: matcher.comparators.enrol(sittings[0], False) for n, sittings in enumerate(people)}
        self.later = {n: sittings[1:] for n, sittings in enumerate(people) if len(sittings) > 1}

    def door(self, rule, without=None):
        """An attacker is no member, or the door would simply name them."""
        return Door(self.matcher, {n: t for n, t in self.enrolled.items() if n != without}, rule)

    def probes(self, person):
        return [probe for sitting in self.later[person] for probe in sitting]

    def gain(self, rule):
        """Everyone is tried on each later sitting in turn, after one sample at most from each of their others."""
        counts = Counter()
        for person, sittings in self.later.items():
            for held_out, tried in enumerate(sittings):
                door, outside = self.door(rule), self.door(rule, without=person)
                for member, days in self.later.items():
                    for sitting in (sitting for day, sitting in enumerate(days) if day != held_out):
                        sure = next((probe for probe in sitting if door.learns(probe, member)), None)
                        if sure and member != person:
                            outside.plant(sure, member)
                        if member == person:
                            counts.update({"days to learn from": 1, "days learnt from": sure is not None})
                if len(sittings) > 1:
                    counts.update({"members' tries": len(tried)})
                    counts.update({"missed": sum(not door.opens(probe, person) for probe in tried)})
                for member in self.later.keys() - {person}:
                    opened = outside.opens(mixed(self.probes(member)[0], tried[0]), member)
                    counts.update({"other voices' tries": 1, "opened": opened})
        return counts

    def likest(self, member, expert):
        """The other person whose enrolment is nearest to the member's, by that network."""
        own = self.enrolled[member][expert]["direction"]
        return max(self.later.keys() - {member}, key=lambda other: self.enrolled[other][expert]["direction"] @ own)

    def walk(self, rule, expert, with_morphs):
        """The likest person brings their own face or voice, as `expert` says, and the member's other modality.

        For `WALK_DAYS` they present their clips in turn, or else morphs that go from the member to them in even steps.
        Then each of their clips is tried.
        """
        counts = Counter()
        for member in self.later:
            attacker, own = self.likest(member, expert), self.probes(member)[0]
            door = self.door(rule, without=attacker)
            tries = [mixed(own, p) if expert == "voice-net" else mixed(p, own) for p in self.probes(attacker)]
            for day in range(WALK_DAYS):
                probe = tries[day % len(tries)]
                door.learns(morphed(own, probe, (day + 1) / WALK_DAYS) if with_morphs else probe, member)
            counts.update({"attackers": 1, "got a sample in": bool(door.samples[member]), "tries": len(tries)})
            counts.update({"opened": sum(door.opens(probe, member) for probe in tries)})
        return counts


def report(study):
    for rule in RULES[:2]:
        print("members", rule, dict(study.gain(rule)), sep=" | ")
    for expert in NETWORK_EXPERTS:
        for with_morphs in (False, True):
            for rule in RULES:
                attack = f"likest by {expert}, {'with morphs' if with_morphs else 'as they are'}"
                print(attack, rule, dict(study.walk(rule, expert, with_morphs)), sep=" | ")


if __name__ == "__main__":
    models, *lists = map(Path, sys.argv[1:])
    loaded = Networks(find_networks(models))
    report(Study(network_matcher(loaded), read_people(loaded, *lists)))
