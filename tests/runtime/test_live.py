import threading
import time
from collections import deque
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from kiosk.admin import people
from kiosk.capture.player import Player
from kiosk.capture.recording import Recording
from kiosk.demo.acting import Persona
from kiosk.domain.assets import ASSETS
from kiosk.domain.challenge import Pace, Question
from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.errors import CancelledError, DeviceError
from kiosk.domain.events import Filter, Kind
from kiosk.domain.settings import Challenge, Language
from kiosk.domain.signals import Frame, Sound
from kiosk.door.limits import STREAK
from kiosk.door.service import DoorService
from kiosk.features.sample import Sample
from kiosk.features.vision import Sight
from kiosk.recognition.attempt import Attempt
from kiosk.recognition.pauses import has_ended
from kiosk.runtime.pipeline import CapturePipeline
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.site import Site
from kiosk.text.changes import parse_details
from tests.media import BABBLE, actor, persona, samples
from tests.servers import until

pytestmark = pytest.mark.slow

ADA = persona("ada", 6)


@pytest.fixture
def open_runner(site):
    opened = []

    def open_on(devices, **settings):
        own = Site(site.settings.model_copy(update=settings))
        opened.append(AttemptRunner(own, DoorService(own.store), devices))
        until(lambda: opened[-1].pipeline.picture)
        return opened[-1]

    yield open_on
    for runner in opened:
        runner.pipeline.close()
        runner.door.close()
        runner.site.close()


def ends_at_s(vision, clip, noise, with_lips):
    """When a live take of this clip, in babble 5 dB under the speech, would stop; None if not within 7 s."""
    speech = np.pad(samples(clip), (8000, 7 * 16000))[: 7 * 16000]
    sound = speech + np.resize(noise, len(speech)) * samples(clip).std() / noise.std() * 10 ** (-5 / 20)
    images, take = [frame.image for frame in Recording(clip).frames()], Sample()
    vision.forget()
    for step in range(105):
        take.add_sound(Sound(step / 15, sound[step * 16000 // 15 : (step + 1) * 16000 // 15]))
        if with_lips:
            take.add_sight(vision.see(Frame(step / 15, images[min(max(step - 7, 0), len(images) - 1)]), False))
        if has_ended(take):
            return (step + 1) / 15
    return None


def test_in_babble_the_lips_end_takes_that_sound_alone_would_not(data, vision):
    babble, waits_s, unended = samples(data / "noise" / "babble.flac"), [], 0
    for clip in sorted((data / "grid" / "s1").iterdir())[::10]:
        power = np.convolve(samples(clip) ** 2, np.ones(800), "same")
        last_word_s = 0.5 + np.flatnonzero(power > power.max() / 50)[-1] / 16000
        waits_s.append(ends_at_s(vision, clip, babble, with_lips=True) - last_word_s)
        unended += ends_at_s(vision, clip, babble, with_lips=False) is None
    assert 0.4 < min(waits_s) <= max(waits_s) < 1.8
    assert unended > 0


def test_a_live_attempt_in_a_noisy_room_is_granted_logged_and_traced(site, open_runner):
    player = actor("ada")
    player.room = samples(BABBLE)
    attempt = open_runner(player.devices).attempt(threading.Event())
    assert attempt.decision.person == 1
    assert site.log.latest(5) == [attempt]
    assert attempt.decision.challenge
    assert 5.5 < attempt.trace.speech_s[1] - attempt.trace.speech_s[0] < 9
    assert np.ptp(attempt.trace.phi_audio) > 0.02


def test_a_camera_unplugged_in_mid_attempt_shuts_the_door_and_works_again_when_it_is_back(site, open_runner):
    player, unplugged = actor("ada"), threading.Event()

    def frames(stop):
        for frame in player.frames(stop):
            if unplugged.is_set():
                raise DeviceError("Camera 0 stopped sending pictures.")
            yield frame

    runner = open_runner(replace(player.devices, frames=frames), challenge=Challenge.OFF)
    threading.Timer(1.5, unplugged.set).start()
    decision = runner.attempt(threading.Event()).decision
    assert (decision.outcome, decision.reason) == (Outcome.INCONCLUSIVE, Reason.DEVICE)
    assert runner.pipeline.problems == ["Camera 0 stopped sending pictures."]
    unplugged.clear()
    until(lambda: not runner.pipeline.problems)
    assert runner.attempt(threading.Event()).decision.person == 1
    assert len(site.log.latest(5)) == 2


def test_an_error_in_an_expert_shuts_the_door_and_is_logged(site, open_runner, monkeypatch):
    monkeypatch.setattr("kiosk.experts.faces.FaceTexture.score", lambda *_: 1 / 0)
    open_runner(actor("ada").devices, challenge=Challenge.OFF).attempt(threading.Event())
    assert [(a.decision.outcome, a.decision.reason) for a in site.log.latest(5)] == [
        (Outcome.INCONCLUSIVE, Reason.ERROR)
    ]


def test_a_cancelled_attempt_decides_nothing_and_no_new_digits_follow_at_once(site, open_runner):
    runner, cancel = open_runner(actor("ada").devices), threading.Event()
    threading.Timer(1, cancel.set).start()
    with pytest.raises(CancelledError):
        runner.attempt(cancel)
    again = threading.Event()
    threading.Timer(0.2, again.set).start()
    with pytest.raises(CancelledError):
        runner.attempt(again)
    assert [attempt.decision.reason for attempt in site.log.latest(5)] == [Reason.ABANDONED]


def test_every_frame_and_sound_that_finds_its_queue_full_is_counted():
    recording, stuck, sent = threading.Event(), threading.Event(), threading.Semaphore(0)

    def flood(item, count):
        def stream(stop, *_):
            recording.wait()
            yield from [item] * count
            sent.release()
            stop.wait()

        return stream

    class StuckVision:
        def see(self, frame, portraits):
            stuck.wait()
            return Sight(0, 0, ())

    devices = replace(actor("ada").devices, frames=flood(Frame(0, None), 100), sounds=flood(Sound(0, np.zeros(9)), 600))
    pipeline = CapturePipeline(devices, StuckVision())
    with pipeline.recording(Question("")) as features:
        recording.set()
        assert sent.acquire(timeout=30) and sent.acquire(timeout=30)
        drops, queued = pipeline.drops.so_far(), features.qsize()
    stuck.set()
    pipeline.close()
    assert (queued, drops["sound"]) == (512, 88)
    assert drops["frames"] in (100 - 8, 100 - 8 - 1)  # the queue's 8, and perhaps the one in hand


def test_each_attempt_draws_new_digits_so_a_recording_of_the_last_one_fails(open_runner, monkeypatch):
    draws = iter([3719, 80264])
    monkeypatch.setattr("kiosk.domain.challenge.secrets.randbelow", lambda _: next(draws))
    asked, act = [], Persona("ada").at_door

    def the_first_answer_again(question):
        asked.append(question)
        return act(asked[0])

    runner = open_runner(Player(Recording(ADA), the_first_answer_again).devices, challenge=Challenge.ONLY)
    decisions = [runner.attempt(threading.Event()).decision for _ in range(2)]
    assert asked == [Question("03719", phrase=False), Question("80264", phrase=False)]
    assert [decision.reason for decision in decisions] == [Reason.MATCH, Reason.WRONG_DIGITS]
    assert runner.gauges is None


def test_an_answer_that_runs_past_the_time_limit_shuts_the_door(open_runner, monkeypatch):
    monkeypatch.setattr("kiosk.runtime.runner.USUAL", Pace(8, 0, 2))
    assert open_runner(actor("ada").devices).attempt(threading.Event()).decision.reason is Reason.TIMEOUT


@pytest.mark.parametrize(("more_time", "reason"), [("yes", Reason.MATCH), ("no", Reason.TIMEOUT)])
def test_a_late_answer_opens_only_for_someone_who_was_given_more_time(
    site, open_runner, monkeypatch, more_time, reason
):
    monkeypatch.setattr("kiosk.runtime.runner.USUAL", Pace(8, 0, 2))
    people.edit(site.store, "test", 1, parse_details(more_time=more_time))
    runner = open_runner(actor("ada").devices, challenge=Challenge.ONLY)
    assert runner.attempt(threading.Event(), unhurried=True).decision.reason is reason


def test_a_grant_comes_at_the_first_pause_and_a_refusal_waits_though_its_digits_were_right(open_runner, monkeypatch):
    ada, ben, takes = Persona("ada").at_door, Persona("ben").at_door, []
    films = iter([ada, lambda q: SimpleNamespace(path=ADA, frames=ben(q).frames, whole_sound=ada(q).whole_sound)])
    runner = open_runner(Player(Recording(ADA), lambda q: next(films)(q)).devices, challenge=Challenge.ONLY)
    judge = Attempt._judge
    monkeypatch.setattr(Attempt, "_judge", lambda attempt, take: (takes.append(take), judge(attempt, take))[1])
    decisions = [runner.attempt(threading.Event()).decision for _ in range(2)]
    assert [(decision.person, decision.challenge) for decision in decisions] == [(1, True), (None, True)]
    assert [has_ended(take) for take in takes] == [False, True]


def test_a_refusal_is_logged_and_counted_though_the_attempt_is_given_up_before_it_is_shown(
    site, open_runner, monkeypatch
):
    ada, ben, cancel = Persona("ada").at_door, Persona("ben").at_door, threading.Event()
    dubbed = Player(
        Recording(ADA), lambda q: SimpleNamespace(path=ADA, frames=ben(q).frames, whole_sound=ada(q).whole_sound)
    )
    runner = open_runner(dubbed.devices, challenge=Challenge.ONLY)
    judge = Attempt._judge
    monkeypatch.setattr(Attempt, "_judge", lambda *given: (judge(*given), cancel.set())[0])
    with pytest.raises(CancelledError):
        runner.attempt(cancel)
    with site.store.copy.read() as transaction:
        assert transaction.local(STREAK).denials == 1
    assert [attempt.decision.challenge for attempt in site.log.latest(5)] == [True]


def test_the_last_digit_is_not_judged_before_a_lagging_camera_has_shown_it(open_runner):
    player = actor("ada")

    def late(stop):
        held = deque(maxlen=13)
        for frame in player.frames(stop):
            held.append(frame.image)
            yield Frame(frame.t_s, held[0])

    runner = open_runner(replace(player.devices, frames=late), sound_delay_s=-0.8, challenge=Challenge.ONLY)
    assert runner.attempt(threading.Event()).decision.reason is Reason.MATCH


def test_the_prompt_and_the_digits_are_spoken_before_anything_is_recorded(open_runner):
    player, heard = actor("ada"), []
    devices = replace(player.devices, play=heard.append, cue=lambda q: (heard.append(q), player.cue(q)))
    runner = open_runner(devices, spoken_prompts=True, challenge=Challenge.ONLY)
    assert runner.attempt(threading.Event(), language=Language.GERMAN).decision.person == 1
    instruction, digits, question = heard
    first = samples(ASSETS / "prompts" / "de" / f"{question.digits[0]}.ogg")
    assert np.array_equal(instruction, samples(ASSETS / "prompts" / "de" / "only.ogg"))
    assert np.array_equal(digits[: len(first)], first)


def test_a_muted_microphone_is_named(open_runner, monkeypatch):
    monkeypatch.setattr("kiosk.runtime.runner.USUAL", Pace(3, 0, 15))
    player = actor("ada")
    muted = replace(player.devices, sounds=lambda *a: (Sound(s.t_s, 0 * s.samples) for s in player.sounds(*a)))
    assert open_runner(muted).attempt(threading.Event()).decision.reason is Reason.MUTED


@pytest.mark.parametrize("jump_s", [-3600, 3600])
def test_an_attempt_in_which_the_machine_sleeps_or_its_clock_jumps_ends_shut(open_runner, monkeypatch, jump_s):
    runner, at_s = open_runner(actor("ada").devices), time.monotonic() + 1
    clock = SimpleNamespace(monotonic=time.monotonic, time=lambda: time.time() + jump_s * (time.monotonic() > at_s))
    monkeypatch.setattr("kiosk.runtime.listening.time", clock)
    assert runner.attempt(threading.Event()).decision.reason is Reason.TIMEOUT


def test_a_sound_that_lags_by_most_of_a_second_is_set_right_by_the_setting(open_runner):
    player = actor("ada")
    late = replace(player.devices, sounds=lambda *a: (Sound(s.t_s + 0.8, s.samples) for s in player.sounds(*a)))
    decision = open_runner(late, sound_delay_s=0.8, challenge=Challenge.OFF).attempt(threading.Event()).decision
    assert (decision.person, decision.lip_sync) == (1, True)


@pytest.mark.parametrize(("gaps_s", "waits_s"), [([0.3] * 4, 1.5), ([1.25, 1.8, 0.3, 0.3], 2.9), ([], 3)])
def test_a_slow_reader_is_waited_for(gaps_s, waits_s):
    rng, take = np.random.default_rng(0), Sample(with_digits=True)
    parts = [(0.5, 1e-3), (0.4, 0.1), *(part for gap_s in gaps_s for part in ((gap_s, 1e-3), (0.4, 0.1))), (4, 1e-3)]
    sound = np.concatenate([rng.normal(0, level, round(16000 * length_s)) for length_s, level in parts])
    for start in range(0, len(sound), 1600):
        take.add_sound(Sound(start / 16000, sound[start : start + 1600]))
        if has_ended(take):
            break
    assert 4 - (len(sound) - start) / 16000 == pytest.approx(waits_s, abs=0.25)


def test_refusals_in_a_poor_signal_count_though_the_screen_gives_advice(site, open_runner, monkeypatch):
    monkeypatch.setattr("kiosk.door.limits.FREE_GUESSES", 2)
    stranger = actor("stranger")

    def from_further_back(stop):
        for frame in stranger.frames(stop):
            height, width = frame.image.shape[:2]
            yield Frame(frame.t_s, cv2.resize(frame.image, (width * 100 // height, 100), interpolation=cv2.INTER_AREA))

    runner = open_runner(replace(stranger.devices, frames=from_further_back), challenge=Challenge.OFF)
    reasons = [runner.attempt(threading.Event()).decision.reason for _ in range(3)]
    assert reasons == [Reason.TOO_FAR, Reason.TOO_FAR, Reason.PAUSED]
    assert [event.what for event in site.log.find(Filter((Kind.ALERT,)), 9)] == ["lock_out"]
