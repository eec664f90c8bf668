"""Attacks on the whole door, challenge included. The people are chimeric: one corpus's faces, another's digits."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from kiosk.capture.recording import Recording
from kiosk.decision.policy import Policy
from kiosk.domain.challenge import LENGTH, Question
from kiosk.domain.errors import KioskError
from kiosk.domain.signals import SAMPLE_RATE, Array, Sound
from kiosk.evaluation.protocol import forgery
from kiosk.evaluation.protocol.digit_strings import ENROLLED_TAKES, Reader, random_prompt, spliced
from kiosk.evaluation.protocol.manifest import Clip
from kiosk.evaluation.protocol.observations import read_noise, tools
from kiosk.evaluation.protocol.tally import Tally
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.experts.background import Background
from kiosk.features.sample import Sample
from kiosk.features.summary import observe
from kiosk.features.vision import Sight
from kiosk.liveness.digits import BEST_STRINGS
from kiosk.models.network_files import NetworkFiles
from kiosk.recognition.analysis import hear_digits
from kiosk.recognition.attempt import Attempt, FixedGallery
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.gallery import Gallery
from kiosk.recognition.matcher import Matcher
from kiosk.recognition.pauses import capture, replayed

LOGINS = 30  # for each person
_LIVE_ALONE = "chimeric: live member, digits alone"
_LIVE = "chimeric: live member, phrase and digits"
_REPLAY = "chimeric: whole login replayed, against every other prompt"
_READER = "chimeric: member's phrase, then another voice reading the digits"
_READER_ALONE = "chimeric: another voice reading the digits, at a door that asks for no phrase"
_READER_AFTER_UNASKED_PHRASE = f"{_READER}, at a door that asks for no phrase"
_SOUND = "chimeric: member's phrase, then {}, against every prompt"
_FILMS = 6
_ANSWER_S = 3


def attack_challenge(
    films: Sequence[Clip],
    readers: Mapping[str, Reader],
    background: Background,
    policy: Policy,
    networks: NetworkFiles | None,
    babble: Path,
    seed: int,
) -> list[Tally]:
    """Each person is alone in their gallery, so that no colleague's template helps to catch the other voice."""
    faces = sorted({clip.person for clip in films})
    if len(readers) < 2:
        raise KioskError("it takes the digits of two people: a member and an attacker")
    jobs = []
    for index, (face, voice) in enumerate(zip(faces, readers, strict=False)):
        own = sorted(clip.path for clip in films if clip.person == face)[:_FILMS]
        others = [reader for name, reader in readers.items() if name != voice]
        jobs.append((own, readers[voice], others, background, policy, networks, babble, [seed, index], LOGINS))
    tallies: dict[str, Tally] = {}
    for face, outcomes in zip(faces, run_jobs("Challenge", _attack_one, jobs), strict=False):
        for kind, hits, trials in outcomes:
            tally = Tally(
                kind, "refused" if kind in (_LIVE, _LIVE_ALONE) else "opened", bundle=min(trials, BEST_STRINGS)
            )
            tallies.setdefault(kind, tally).add(face, hits, trials)
    return list(tallies.values())


def _attack_one(
    films: Sequence[Path],
    member: Reader,
    others: Sequence[Reader],
    background: Background,
    policy: Policy,
    files: NetworkFiles | None,
    babble: Path,
    seed: Sequence[int],
    logins: int,
) -> list[tuple[str, int, int]]:
    networks, vision = tools(files)
    rng, matcher = np.random.default_rng(seed), Matcher(background, policy, networks)
    moving = [_while_speaking(vision.watch(Recording(path).frames()), path) for path in films]
    enrolled, tested = ([sight for film in half for sight in film] for half in (moving[::2], moving[1::2]))

    def filmed(samples: Array, sights: Sequence[Sight], with_digits: bool = True) -> Sample:
        sound = Sound(0, samples)
        return Sample.of(forgery.under_speech(sights, sound, rng), sound, with_digits)

    phrases = [filmed(spliced([member.phrase(rng, take)], rng), enrolled, False) for take in range(ENROLLED_TAKES)]
    takes = EnrolmentSamples(
        [(f"{films[0]}, as a phrase", observe(sample, networks, enrolling=True)) for sample in phrases],
        True,
        [(d, (f"{films[0]}, as digits", observe(filmed(s, enrolled), networks))) for d, s in member.enrolment(rng)],
    )
    gallery = Gallery.of({1: matcher.learn(takes.checked())}, background, matcher.network_names)

    def digits_alone(reader: Reader, prompt: str) -> Sample:
        return filmed(spliced(reader.words(prompt, rng), rng), tested)

    def opens(sample: Sample, prompt: str, reader: Reader | None = None, phrase: bool = True) -> bool:
        """The `reader` answers a second prompt, if there is one. A recording cannot."""
        attempt = Attempt(matcher, FixedGallery(gallery), question=Question(prompt, phrase))
        decision = attempt.run(replayed(sample), may_ask_more=True).decision
        if decision.wants_more and reader:
            more = random_prompt(rng)
            decision = attempt.second_prompt(more).run(replayed(digits_alone(reader, more))).decision
        return decision.person is not None

    def lucky_prompts(sample: Sample) -> Array:
        """The prompts that this sample would open to. The likeliest is tried, and stands for all that fit it."""
        answer = hear_digits(capture(replayed(sample)), gallery[1])
        lucky = answer is not None and opens(sample, f"{answer.totals.argmax():0{LENGTH}}")
        return np.flatnonzero(answer.passing()) if answer and lucky else np.zeros(0, int)

    def outcomes() -> Iterator[tuple[str, int, int]]:
        prompt, phrase = random_prompt(rng), member.phrase(rng)
        login = filmed(spliced([phrase, *member.words(prompt, rng)], rng), tested)
        lucky = lucky_prompts(login)
        yield _LIVE_ALONE, not opens(digits_alone(member, prompt), prompt, member, phrase=False), 1
        yield _LIVE, not opens(login, prompt, member), 1
        yield _REPLAY, int((lucky != int(prompt)).sum()), 10**LENGTH - 1
        for other in others:
            words = other.words(prompt, rng)
            level = phrase.std() / np.concatenate(words).std()
            both = filmed(spliced([phrase, *(level * word for word in words)], rng), tested)
            yield _READER, opens(both, prompt, other), 1
            yield _READER_AFTER_UNASKED_PHRASE, opens(both, prompt, other, phrase=False), 1
        other = others[rng.integers(len(others))]
        yield _READER_ALONE, opens(digits_alone(other, prompt), prompt, other, phrase=False), 1
        length = _ANSWER_S * SAMPLE_RATE
        sounds = {
            "babble": np.resize(np.roll(read_noise(babble), rng.integers(length)), length),
            "hiss": rng.normal(size=length),
            "music": forgery.music(length, rng),
            "digital silence": np.zeros(length),
        }
        for name, sound in sounds.items():
            samples = np.concatenate([spliced([phrase], rng), sound * phrase.std() / (sound.std() + 1e-12)])
            yield _SOUND.format(name), len(lucky_prompts(filmed(samples.astype(np.float32), tested))), 10**LENGTH

    return [outcome for _ in range(logins) for outcome in outcomes()]


def _while_speaking(sights: Sequence[Sight], path: Path) -> list[Sight]:
    sound = Recording(path).whole_sound()
    start_s, end_s = forgery.speech_times_s(sound) if sound else (0, 0)
    if not (kept := [sight for sight in sights if sight.faces and start_s <= sight.t_s <= end_s]):
        raise KioskError(f"{path}: it shows no face that speaks")
    return kept
