import threading
from dataclasses import replace

import numpy as np
import pytest

from kiosk.capture.player import Player
from kiosk.capture.recording import Recording
from kiosk.demo.acting import Persona
from kiosk.domain.challenge import Question
from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.errors import CancelledError, DeviceError
from kiosk.domain.settings import Challenge
from kiosk.domain.signals import Frame, Sound
from kiosk.engine.listening import has_ended
from kiosk.engine.site import Site
from kiosk.engine.station import Station
from kiosk.engine.terminal import Terminal
from kiosk.features.take import Take
from tests.media import BABBLE, actor, persona, samples
from tests.servers import until

ADA = persona("ada", 6)


@pytest.fixture
def open_terminal(site):
    opened = []

    def open_on(devices, **settings):
        opened.append(Terminal(Site(site.settings.model_copy(update=settings)), devices))
        until(lambda: opened[-1].station.picture)
        return opened[-1]

    yield open_on
    for terminal in opened:
        terminal.station.close()
        terminal.site.close()


def ends_at_s(vision, clip, noise, with_lips):
    """When a live take of this clip, in babble 5 dB under the speech, would stop; None if not within 7 s."""
    speech = np.pad(samples(clip), (8000, 7 * 16000))[: 7 * 16000]
    sound = speech + np.resize(noise, len(speech)) * samples(clip).std() / noise.std() * 10 ** (-5 / 20)
    images, take = [frame.image for frame in Recording(clip).frames()], Take()
    vision.forget()
    for step in range(105):
        take.add_sound(Sound(step / 15, sound[step * 16000 // 15 : (step + 1) * 16000 // 15]))
        if with_lips:
            take.add_sight(vision.see(Frame(step / 15, images[min(max(step - 7, 0), len(images) - 1)]), False))
        if has_ended(take.speech()):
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


def test_a_live_attempt_in_a_noisy_room_is_granted_logged_and_traced(site, open_terminal):
    player = actor("ada")
    player.room = samples(BABBLE)
    attempt = open_terminal(player.devices).attempt(threading.Event())
    assert attempt.decision.person == 1
    assert site.log.latest(5) == [attempt]
    assert attempt.decision.challenge
    assert 5.5 < attempt.trace.speech_s[1] - attempt.trace.speech_s[0] < 9
    assert np.ptp(attempt.trace.phi_audio) > 0.02


def test_a_camera_unplugged_in_mid_attempt_shuts_the_door_and_works_again_when_it_is_back(site, open_terminal):
    player, unplugged = actor("ada"), threading.Event()

    def frames(stop):
        for frame in player.frames(stop):
            if unplugged.is_set():
                raise DeviceError("Camera 0 stopped sending pictures.")
            yield frame

    terminal = open_terminal(replace(player.devices, frames=frames), challenge=Challenge.OFF)
    threading.Timer(1.5, unplugged.set).start()
    decision = terminal.attempt(threading.Event()).decision
    assert (decision.outcome, decision.reason) == (Outcome.INCONCLUSIVE, Reason.DEVICE)
    assert terminal.station.problems == ["Camera 0 stopped sending pictures."]
    unplugged.clear()
    until(lambda: not terminal.station.problems)
    assert terminal.attempt(threading.Event()).decision.person == 1
    assert len(site.log.latest(5)) == 2


def test_an_error_in_an_expert_shuts_the_door_and_is_logged(site, open_terminal, monkeypatch):
    monkeypatch.setattr("kiosk.experts.faces.FaceTexture.score", lambda *_: 1 / 0)
    open_terminal(actor("ada").devices, challenge=Challenge.OFF).attempt(threading.Event())
    assert [(a.decision.outcome, a.decision.reason) for a in site.log.latest(5)] == [
        (Outcome.INCONCLUSIVE, Reason.ERROR)
    ]


def test_a_cancelled_attempt_decides_nothing_and_no_new_digits_follow_at_once(site, open_terminal):
    terminal, cancel = open_terminal(actor("ada").devices), threading.Event()
    threading.Timer(1, cancel.set).start()
    with pytest.raises(CancelledError):
        terminal.attempt(cancel)
    again = threading.Event()
    threading.Timer(0.2, again.set).start()
    with pytest.raises(CancelledError):
        terminal.attempt(again)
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

    devices = replace(actor("ada").devices, frames=flood(Frame(0, None), 100), sounds=flood(Sound(0, np.zeros(9)), 600))
    station = Station(devices, StuckVision())
    with station.recording(Question("")) as features:
        recording.set()
        assert sent.acquire(timeout=30) and sent.acquire(timeout=30)
        drops, queued = station.drops.so_far(), features.qsize()
    stuck.set()
    station.close()
    assert (queued, drops["sound"]) == (512, 88)
    assert drops["frames"] in (100 - 8, 100 - 8 - 1)  # the queue's 8, and perhaps the one in hand


def test_each_attempt_draws_new_digits_so_a_recording_of_the_last_one_fails(open_terminal, monkeypatch):
    draws = iter([3719, 80264])
    monkeypatch.setattr("kiosk.domain.challenge.secrets.randbelow", lambda _: next(draws))
    asked, act = [], Persona("ada").at_door

    def the_first_answer_again(question):
        asked.append(question)
        return act(asked[0])

    terminal = open_terminal(Player(Recording(ADA), the_first_answer_again).devices, challenge=Challenge.ONLY)
    decisions = [terminal.attempt(threading.Event()).decision for _ in range(2)]
    assert asked == [Question("03719", phrase=False), Question("80264", phrase=False)]
    assert [decision.reason for decision in decisions] == [Reason.MATCH, Reason.WRONG_DIGITS]
    assert terminal.gauges is None


def test_an_answer_that_runs_past_the_time_limit_shuts_the_door(open_terminal, monkeypatch):
    monkeypatch.setattr("kiosk.engine.terminal.ANSWER_WITHIN_S", 2)
    assert open_terminal(actor("ada").devices).attempt(threading.Event()).decision.reason is Reason.TIMEOUT


@pytest.mark.parametrize(("gaps_s", "waits_s"), [([0.3] * 4, 1.5), ([1.25, 1.8, 0.3, 0.3], 2.9), ([], 3)])
def test_a_slow_reader_is_waited_for(gaps_s, waits_s):
    rng, take = np.random.default_rng(0), Take(with_digits=True)
    parts = [(0.5, 1e-3), (0.4, 0.1), *(part for gap_s in gaps_s for part in ((gap_s, 1e-3), (0.4, 0.1))), (4, 1e-3)]
    sound = np.concatenate([rng.normal(0, level, round(16000 * length_s)) for length_s, level in parts])
    for start in range(0, len(sound), 1600):
        take.add_sound(Sound(start / 16000, sound[start : start + 1600]))
        if has_ended(take.speech(), with_digits=True):
            break
    assert 4 - (len(sound) - start) / 16000 == pytest.approx(waits_s, abs=0.25)
