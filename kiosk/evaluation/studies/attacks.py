"""Attacks made from a corpus's own recordings, judged as by a door with the challenge off."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from kiosk.capture.recording import Recording
from kiosk.decision.decide import decide
from kiosk.decision.findings import Findings
from kiosk.decision.policy import Policy
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.feature_set import FeatureSet, Observation
from kiosk.domain.scores import LIP_SYNC
from kiosk.domain.signals import Frame, Sound
from kiosk.evaluation.protocol import forgery
from kiosk.evaluation.protocol.conditions import CLEAN, Condition, spoil_film
from kiosk.evaluation.protocol.folds import DoorFolds, Round, fold_gallery, rounds
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.observations import Corpus, Observer, tools
from kiosk.evaluation.protocol.tally import Tally
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.experts.entry import Need
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Sight
from kiosk.recognition.gallery import Gallery
from kiosk.recognition.matcher import Matcher
from kiosk.recognition.pauses import capture, replayed

LIVE = "live member"
_STRANGERS_FACE = "stranger's face, member's recording"
_DUB = "member's video, {}'s voice"
_READER = "another voice at the digits' bar, its words taken as right"
_COLDS = {"hoarse": None, "2 semitones down": -2, "2 semitones up": 2}
_HIGH_VOICE_HZ = 165
_MOST_DUBS = 3
_OF_LIVENESS = ("One face", "Face in view", "Enough speech", "Lip motion")


@dataclass(frozen=True)
class Forged:
    """One sample, honest or not, and whose face and voice it has."""

    kind: str
    face: str
    voice: str
    seen: Observation


@dataclass(frozen=True)
class _Trial:
    """Whether the door did what a row of the results counts."""

    row: str
    counted: str  # "opened", "refused" or "flagged"
    person: str
    happened: bool


def study_attacks(
    corpus: Corpus, door: DoorFolds, observer: Observer, condition: Condition, phrase: bool
) -> list[Tally]:
    """People enrol in a good room. The attempts, honest or not, are made in `condition`."""
    filmed = {
        clip: seen.feature_set
        for clip, seen in corpus.observations[CLEAN].items()
        if Need.SPEECH.met_by(seen.feature_set) and Need.LIPS.met_by(seen.feature_set)
    }
    divisions = rounds(list(filmed), phrase)
    if not divisions:
        raise KioskError("the attacks are made from videos with sound, of which each person needs several")
    sexes = sexes_of(list(filmed))
    jobs = []
    for one in divisions:
        takes = {person: [filmed[clip] for clip in own] for person, own in one.enrolments.items()}
        jobs.append((one, takes, sexes, door, observer, condition, phrase))
    tallies: dict[tuple[str, str], Tally] = {}
    for trials in run_jobs("Attacks", _attack_round, jobs):
        for trial in trials:
            tally = tallies.setdefault((trial.row, trial.counted), Tally(trial.row, trial.counted))
            tally.add(trial.person, trial.happened)
    return sorted(
        tallies.values(), key=lambda tally: (("opened", "refused", "flagged").index(tally.counted), tally.kind)
    )


def _attack_round(
    one: Round,
    takes: Mapping[str, Sequence[FeatureSet]],
    sexes: Mapping[str, str],
    door: DoorFolds,
    observer: Observer,
    condition: Condition,
    phrase: bool,
) -> list[_Trial]:
    """Each sample meets every fold's gallery that holds the owner of its face or of its voice."""
    matcher, networks = door.matcher, tools(observer.networks)[0]
    templates = {person: matcher.comparators.enrol(own, phrase) for person, own in takes.items()}
    folds = [
        (
            [person for person in templates if person in enrolled],
            fold_gallery(templates, enrolled, matcher, networks.names if networks else ""),
        )
        for enrolled in door.folds
    ]
    return [
        trial
        for forged in _forge(one, sexes, observer, condition)
        for members, gallery in folds
        if forged.face in members or (forged.kind == _DUB and forged.voice in members)
        for trial in _trials(forged, members, gallery, matcher)
    ]


def _trials(forged: Forged, members: Sequence[str], gallery: Gallery, matcher: Matcher) -> Iterator[_Trial]:
    """`members` names the gallery's people, by number."""
    kind, face, features, policy = forged.kind, forged.face, forged.seen.feature_set, matcher.policy
    findings = Findings(matcher.measure(features, gallery, claim=None), (forged.seen.quality,))
    decision = decide(findings, policy)
    opened, flagged = decision.person is not None, decision.reason is Reason.CONTRADICTION
    if kind == LIVE or kind in _COLDS:
        row = LIVE if kind == LIVE else f"{LIVE}, {kind}"
        yield _Trial(row, "refused", face, decision.person != members.index(face))
        yield _Trial(row, "flagged", face, flagged)
        if kind == LIVE:
            refused = _let_in_without_liveness(findings, policy) != members.index(face)
            yield _Trial(f"{LIVE}, with no check of liveness", "refused", face, refused)
    elif kind != _DUB:
        yield _Trial(kind, "opened", face, opened)
    elif face not in members:
        yield _Trial(_STRANGERS_FACE, "opened", face, opened)
    else:
        row = _DUB.format("colleague" if forged.voice in members else "stranger")
        yield _Trial(row, "opened", face, opened)
        yield _Trial(row, "flagged", face, flagged)
        claim = members.index(face)
        as_digits = Findings(matcher.measure(features, gallery, claim, reading=True), findings.qualities, claim)
        yield _Trial(_READER, "opened", face, decide(as_digits, policy).person is not None)


def _let_in_without_liveness(findings: Findings, policy: Policy) -> int | None:
    """Who would be let in if there were no lip sync, and none of the checks that a live person is speaking."""
    scores = findings.main.scores
    unsynced = replace(scores, gallery={name: row for name, row in scores.gallery.items() if name != LIP_SYNC})
    decision = decide(replace(findings, main=replace(findings.main, scores=unsynced)), policy)
    others_pass = all(passed for name, passed in decision.checks.items() if name not in _OF_LIVENESS)
    return decision.candidate if others_pass else None


def sexes_of(clips: Sequence[Clip]) -> dict[str, str]:
    """As the list of clips says, or else by the pitch of the voice."""
    if all(clip.sex for clip in clips):
        return {clip.person: clip.sex for clip in clips}
    sounds = defaultdict(list)
    for clip in clips:
        sounds[clip.person].append(_sound(clip))
    return {person: "f" if forgery.median_pitch_hz(own) > _HIGH_VOICE_HZ else "m" for person, own in sounds.items()}


def _sound(clip: Clip) -> Sound:
    return Recording(clip.path).whole_sound() or Sound(0, np.zeros(0, np.float32))


def _forge(one: Round, sexes: Mapping[str, str], observer: Observer, condition: Condition) -> Iterator[Forged]:
    """Each is played through the door's pause loop, which ends it where the door would."""
    networks, vision = tools(observer.networks)
    rng = np.random.default_rng([observer.seed, one.turn])
    sounds = {clip: _sound(clip) for clip in one.probes}

    def watch(frames: Iterable[Frame]) -> list[Sight]:
        return vision.watch(spoil_film(frames, condition.video, rng))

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
        lips_y = float(np.median([face.lip_centre.imag for sight in sights for face in sight.faces[:1]] or [0]))
        photos = {way: watch(forgery.photo(image, lips_y, times_s, way, rng)) for way in forgery.Photo}
        for way, photo in photos.items():
            yield f"{way}, member's recording", person, photo, sound
        still = photos[forgery.Photo.STILL]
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

    for clip in one.probes:
        for kind, voice, sights, sound in made_from(clip):
            sample = capture(replayed(Sample.of(sights, observer.spoilt(sound, condition, rng))))
            yield Forged(kind, clip.person, voice, observe(sample, networks))
