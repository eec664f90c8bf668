"""Attacks made from a corpus's own recordings, judged as the door judges a phrase before any challenge."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from kiosk.capture.recording import Recording
from kiosk.decision.judgement import judge
from kiosk.decision.safety import Policy, decide
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.quality import Quality
from kiosk.domain.scores import Scores
from kiosk.domain.signals import Frame, Sound
from kiosk.evaluation.protocol import forgery
from kiosk.evaluation.protocol.conditions import CLEAN, Condition, spoil_picture
from kiosk.evaluation.protocol.folds import Round, rounds
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.observations import Corpus, Observer, tools
from kiosk.evaluation.protocol.tally import Tally
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.experts.comparators import Comparators
from kiosk.experts.protocol import Need
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Sight

LIVE = "live member"
_STRANGERS_FACE = "stranger's face, member's recording"
_DUB = "member's video, {}'s voice"
_READER = "another voice at the digits' bar, its words taken as right"
_COLDS = {"hoarse": None, "2 semitones down": -2, "2 semitones up": 2}
_HIGH_VOICE_HZ = 165
_MOST_DUBS = 3


@dataclass(frozen=True)
class Forged:
    """One take, scored against everyone in its round."""

    kind: str
    face: str
    voice: str
    people: Sequence[str]
    scores: Scores
    quality: Quality


def forge(
    corpus: Corpus, comparators: Comparators, observer: Observer, condition: Condition, phrase: bool
) -> list[Forged]:
    """People enrol in a good room. The attempts, honest or not, are made in `condition`."""
    filmed = {
        clip: seen.feature_set
        for clip, seen in corpus.observations[CLEAN].items()
        if Need.SPEECH.met_by(seen.feature_set) and Need.LIPS.met_by(seen.feature_set)
    }
    divisions = rounds(list(filmed), phrase)
    if not divisions:
        raise KioskError("the attacks are made from videos with sound, of which each person needs several")
    sexes = _sexes(list(filmed))
    jobs = []
    for one in divisions:
        takes = {person: [filmed[clip] for clip in own] for person, own in one.enrolments.items()}
        jobs.append((one, takes, sexes, comparators, observer, condition, phrase))
    return [forged for found in run_jobs("Attacks", _forge_round, jobs) for forged in found]


def count(forged: Sequence[Forged], folds: Sequence[set[str]], policy: Policy) -> list[Tally]:
    """Each take meets every fold's gallery that holds the member whom it imitates."""
    tallies: dict[str, Tally] = {}

    def note(kind: str, one: Forged, happened: bool, counted: str = "opened") -> None:
        tallies.setdefault(f"{kind} {counted}", Tally(kind, counted)).add(one.face, happened)

    for one, enrolled in ((one, enrolled) for one in forged for enrolled in folds):
        gallery = [person for person in one.people if person in enrolled]
        numbers, scores = range(len(gallery)), one.scores.among(np.flatnonzero(np.isin(one.people, gallery)))
        if one.face not in gallery and one.voice not in gallery:
            continue
        decision = judge(scores, one.quality, numbers, policy)
        opened, flagged = decision.person is not None, decision.reason is Reason.CONTRADICTION
        own = opened and gallery[decision.person or 0] == one.face
        if one.kind == LIVE:
            note(LIVE, one, not own, "refused")
            unchecked = decide(scores, numbers, policy).person
            note(
                f"{LIVE}, with no check of liveness",
                one,
                unchecked is None or gallery[unchecked] != one.face,
                "refused",
            )
            note(LIVE, one, flagged, "flagged")
        elif one.kind in _COLDS:
            note(f"{LIVE}, {one.kind}", one, not own, "refused")
            note(f"{LIVE}, {one.kind}", one, flagged, "flagged")
        elif one.kind != _DUB:
            if one.face in gallery:
                note(one.kind, one, opened)
        elif one.face not in gallery:
            note(_STRANGERS_FACE, one, opened)
        else:
            kind = _DUB.format("colleague" if one.voice in gallery else "stranger")
            note(kind, one, opened)
            note(kind, one, flagged, "flagged")
            claimed = judge(scores, one.quality, numbers, replace(policy, strict_voice=True), gallery.index(one.face))
            note(_READER, one, claimed.person is not None)
    return sorted(
        tallies.values(), key=lambda tally: (("opened", "refused", "flagged").index(tally.counted), tally.kind)
    )


def _sexes(clips: Sequence[Clip]) -> dict[str, str]:
    """As the list of clips says, or else by the pitch of the voice."""
    if all(clip.sex for clip in clips):
        return {clip.person: clip.sex for clip in clips}
    sounds = defaultdict(list)
    for clip in clips:
        sounds[clip.person].append(_sound(clip))
    return {person: "f" if forgery.median_pitch_hz(own) > _HIGH_VOICE_HZ else "m" for person, own in sounds.items()}


def _sound(clip: Clip) -> Sound:
    return Recording(clip.path).whole_sound() or Sound(0, np.zeros(0, np.float32))


def _forge_round(
    one: Round,
    takes: Mapping[str, Sequence[FeatureSet]],
    sexes: Mapping[str, str],
    comparators: Comparators,
    observer: Observer,
    condition: Condition,
    phrase: bool,
) -> list[Forged]:
    networks, vision = tools(observer.networks)
    rng = np.random.default_rng([observer.seed, one.turn])
    gallery = [comparators.enrol(own, phrase) for own in takes.values()]
    sounds = {clip: _sound(clip) for clip in one.probes}

    def watch(frames: Iterable[Frame]) -> list[Sight]:
        phase = rng.random()
        return vision.watch(spoil_picture(frame, condition.video, phase, rng) for frame in frames)

    films = {clip: watch(Recording(clip.path).frames()) for clip in one.probes}

    def made_from(clip: Clip) -> Iterator[tuple[str, str, Sequence[Sight], Sound]]:
        person, sights, sound = clip.person, films[clip], sounds[clip]
        yield LIVE, person, sights, sound
        yield "recording alone", person, [], sound
        yield "silent video", person, sights, replace(sound, samples=0 * sound.samples)
        for cold, semitones in _COLDS.items():
            changed = forgery.pitched(sights, sound, semitones) if semitones else (sights, forgery.hoarse(sound, rng))
            yield cold, person, *changed
        start_s, end_s = forgery.speech_times_s(sound)
        image = min(Recording(clip.path).frames(), key=lambda frame: abs(frame.t_s - (start_s + end_s) / 2)).image
        times_s = [sight.t_s for sight in sights]
        still, waved = (watch(forgery.photo(image, times_s, moved, rng)) for moved in (False, True))
        yield "still photo, member's recording", person, still, sound
        yield "waved photo, member's recording", person, waved, sound
        alike = [other for other in one.probes if other.person != person and sexes[other.person] == sexes[person]]
        chosen = sorted(map(alike.__getitem__, rng.permutation(len(alike))), key=lambda c: c.phrase != clip.phrase)
        for other in chosen[:_MOST_DUBS]:
            yield _DUB, other.person, sights, forgery.dubbed(sounds[other], sound)
        for other in chosen[:1]:
            sharp = films[other]
            soft = watch(replace(f, image=cv2.GaussianBlur(f.image, (0, 0), 5)) for f in Recording(other.path).frames())
            for look, share, behind in (("live", 0.6, sharp), ("live, blurred", 0.3, soft)):
                shown = [sight for sight in still if sight.t_s < start_s + share * (end_s - start_s)]
                live = [sight for sight in behind if sight.t_s > forgery.speech_times_s(sounds[other])[0]]
                swapped = [*shown, *live][: len(times_s)]
                kind = f"photo that gives way to a {look} face, member's recording"
                yield kind, person, forgery.one_track(swapped, times_s[: len(swapped)]), sound

    forged = []
    for clip in one.probes:
        for kind, voice, sights, sound in made_from(clip):
            seen = observe(Sample.of(sights, observer.spoilt(sound, condition, rng)), networks)
            forged.append(
                Forged(
                    kind, clip.person, voice, list(takes), comparators.score(seen.feature_set, gallery), seen.quality
                )
            )
    return forged
