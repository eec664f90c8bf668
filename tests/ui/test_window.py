import json
import socket
import threading
from dataclasses import replace
from datetime import UTC, datetime
from itertools import cycle

import pytest
from PySide6.QtCore import QPoint, Qt

from kiosk.admin.settings import load_settings
from kiosk.capture.devices import choose_devices
from kiosk.capture.microphone import Microphone
from kiosk.capture.player import Player
from kiosk.capture.recording import Recording
from kiosk.cli.window import demo_window
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Challenge, Settings
from kiosk.recognition.attempt import Attempt
from kiosk.store.site import Site
from kiosk.ui.door.words import Words, public_words
from tests.doors import WallClock
from tests.media import actor, javanese, persona, pictures, samples, write
from tests.ui.conftest import PATIENCE_MS


def playing(clips):
    films = cycle(map(Recording, clips))
    return Player(Recording(clips[0]), lambda _: next(films)).devices


def attended(site):
    return Site(site.settings.model_copy(update={"challenge": Challenge.OFF}))


def consent(enrolment, press):
    press(enrolment.next)
    enrolment.consent.setChecked(True)
    press(enrolment.begin)


def column(table, index):
    return [table.item(row, index).text() for row in range(table.rowCount())]


@pytest.mark.parametrize("with_networks", [False, True])
def test_a_person_enrols_and_gets_in_a_stranger_does_not_and_the_operator_sees_why(
    qtbot, data, models, home, tmp_path, open_window, press, with_networks
):
    takes = [javanese(data, 3, 2, mood) for mood in (1, 3, 4, 5, 6)]
    dark = write(tmp_path / "dark.mkv", [image // 6 for image in pictures(takes[0])], samples(takes[0]))
    sixth, stranger = javanese(data, 3, 2, 2), javanese(data, 5, 2, 2)
    site = Site(Settings(home=home, models=models if with_networks else None, challenge="off", offer_networks=False))
    window = open_window(site, playing([dark, *takes, sixth, sixth, stranger]))
    enrolment, door, dashboard = window.office.enrolment, window.door, window.office.dashboard

    qtbot.keyClicks(enrolment.name, "<b>Sri</b>")
    press(enrolment.next)
    qtbot.wait(100)
    assert not enrolment.begin.isEnabled()
    qtbot.mouseClick(enrolment.consent, Qt.MouseButton.LeftButton, pos=QPoint(8, enrolment.consent.height() // 2))
    press(enrolment.begin)
    press(enrolment.takes.record)
    assert (enrolment.takes.feedback.text(), enrolment.takes.record.text()) == (
        "It was too dark. Step into the light.",
        "Record",
    )
    for _ in takes:
        assert site.roster.is_empty()
        press(enrolment.takes.record)
    press(enrolment.takes.save)
    assert [(p.name, p.takes, p.with_networks) for p in site.roster.everyone()] == [("<b>Sri</b>", 5, with_networks)]
    press(enrolment.trial)
    assert enrolment.result.text() == "✓ Recognised as <b>Sri</b>."
    press(enrolment.finish)

    window.pages.setCurrentWidget(door)
    live, peaks = door.live, {}
    bars = {"face": live.face, "voice": live.voice, "lips": live.lips}
    window.backend.tick.connect(lambda: peaks.update({n: max(b.value, peaks.get(n, 0)) for n, b in bars.items()}))
    press(door.start)
    assert door.headline.text() == "Welcome, <b>Sri</b>"
    assert door.headline.textFormat() == Qt.TextFormat.PlainText
    assert live.explanation.isVisible()
    assert min(peaks.values()) > 0.4
    assert all(len(s.weights) > 5 and max(s.weights) > 0.9 for s in (live.face_weight, live.voice_weight))
    press(door.start)
    assert door.headline.text() == "Not recognised"
    assert door.use_pin.isVisible()
    assert not live.explanation.isVisible()

    window.pages.setCurrentWidget(dashboard)
    history, chosen = dashboard.history, dashboard.history.chosen
    qtbot.waitUntil(lambda: history.table.rowCount() == 3)
    assert column(history.table, 2) == ["", "<b>Sri</b>", "<b>Sri</b> (trial)"]
    assert chosen.summary.text() == "Refused: nobody enrolled matched."
    history.table.selectRow(1)
    assert [step.says.text() for step in chosen.path.steps].count("✓ Accepts <b>Sri</b>") == 1
    charts = chosen.reliability, chosen.weights if with_networks else chosen.shares
    assert all(chart.isVisible() and len(c.getData()[0]) > 20 for chart in charts for c in chart.items.values())
    assert window.backend.runner.pipeline.drops.so_far()["sound"] == 0


def test_a_member_gets_in_with_sound_from_a_pulseaudio_microphone(site, pulse, open_window, press):
    clip, speakers = persona("ada", 6), []
    player = Player(Recording(clip))

    def cue(question):
        player.cue(question)
        speakers.append(pulse.play(samples(clip), delay_s=0.3))

    window = open_window(attended(site), replace(player.devices, sounds=Microphone("pulse").sounds, cue=cue))
    press(window.door.start)
    assert speakers[0].wait() == 0
    assert window.door.headline.text() == "Welcome, Ada"
    assert "sound" not in site.log.latest(1)[0].detail.drops


def test_a_first_run_without_devices_says_so_and_offers_the_demo(qtbot, home, open_window, monkeypatch):
    started = []
    monkeypatch.setattr("kiosk.ui.window.QProcess.startDetached", lambda _, arguments: started.append(arguments))
    window = open_window(Site(Settings(home=home)), choose_devices("97", "No Such Headset"), signed_in=False)
    qtbot.waitUntil(lambda: window.problem.text().count("was not found") == 2, timeout=PATIENCE_MS)
    assert window.play_demo.isVisible()
    qtbot.mouseClick(window.play_demo, Qt.MouseButton.LeftButton)
    assert started == [["-m", "kiosk", "--demo"]]


def test_with_dead_devices_the_pin_still_opens_and_no_demo_is_offered(qtbot, site, ada_pin, open_window, press):
    window = open_window(site, choose_devices("97", "No Such Headset"), signed_in=False)
    door = window.door
    qtbot.waitUntil(window.banner.isVisible, timeout=PATIENCE_MS)
    assert not door.start.isEnabled()
    qtbot.waitUntil(lambda: door.headline.text() == "Use your PIN")
    assert not window.play_demo.isVisible()
    for pin, answer in (("0", "Not accepted"), (ada_pin, "Welcome, Ada")):
        press(door.use_pin)
        for key in ("1", "OK", *pin, "OK"):
            press(door.pin_pad.keys[key])
        qtbot.waitUntil(lambda answer=answer: door.headline.text() == answer)


def test_a_grant_that_cannot_be_logged_is_not_given(site, open_window, press, monkeypatch):
    def full_disk(*_, **__):
        raise KioskError("kiosk.db: database or disk is full")

    window = open_window(attended(site), playing([persona("ada", 6)]))
    with monkeypatch.context() as patch:
        patch.setattr("kiosk.store.journal.Journal.write", full_disk)
        press(window.door.start)
    assert (window.door.headline.text(), window.door.hint.text()) == ("The door stays shut", "Tell the operator.")


def test_turning_to_the_pin_while_a_take_is_scored_drops_its_answer(qtbot, site, open_window, monkeypatch):
    window = open_window(attended(site), playing([persona("ada", 6)]))
    qtbot.waitUntil(window.door.start.isEnabled, timeout=PATIENCE_MS)
    scoring, go_on, idle = threading.Event(), threading.Event(), []
    judge = Attempt._judge
    monkeypatch.setattr(Attempt, "_judge", lambda *given: (scoring.set(), go_on.wait(), judge(*given))[-1])
    window.door.start.click()
    qtbot.waitUntil(scoring.is_set, timeout=PATIENCE_MS)
    window.door.use_pin.click()
    go_on.set()
    window.backend.complete(lambda _: None, idle.append, idle.append)
    qtbot.waitUntil(lambda: bool(idle), timeout=PATIENCE_MS)
    assert (window.door.headline.text(), site.log.latest(1)) == ("Use your PIN", [])


def test_cancelling_an_enrolment_stores_nothing(qtbot, home, open_window, press):
    site = Site(Settings(home=home, offer_networks=False))
    enrolment = open_window(site, playing([persona("ben", 1)])).office.enrolment
    enrolment.name.setText("Ben")
    consent(enrolment, press)
    press(enrolment.takes.record)
    assert len(enrolment.takes.good) == 1
    press(enrolment.takes.abandon)
    assert (enrolment.takes.good, enrolment.name.text(), enrolment.consent.isChecked()) == ({}, "", False)
    assert site.roster.is_empty()


def test_every_refusal_on_identity_reads_the_same_at_the_door():
    reasons = [
        *(Reason.NO_MATCH, Reason.UNVERIFIED, Reason.FACE_DISAGREES, Reason.VOICE_DISAGREES, Reason.NETWORKS_MISSING),
        *(Reason.CONTRADICTION, Reason.FACE_CHANGED, Reason.OTHER_READER, Reason.WRONG_DIGITS, Reason.NO_DIGITS),
    ]
    refusals = [
        Decision(outcome, reason, 1, 7.9) for reason in reasons for outcome in (Outcome.DENIED, Outcome.INCONCLUSIVE)
    ]
    assert set(map(public_words, refusals)) == {Words("Not recognised", "Try again, or use your PIN.", Outcome.DENIED)}
    [words] = {public_words(refusal, unfinished={1}) for refusal in refusals}
    assert "finish enrolling" in words.hint


def test_the_demo_plays_by_itself_in_its_own_home(qtbot, wait, windows, home, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the demo opened a connection"), raising=False)
    morning = WallClock(datetime.now(UTC).astimezone().replace(hour=10))
    window, autopilot = demo_window(Settings(home=home), tmp_path / "throwaway", morning)
    windows.append(window)
    with qtbot.waitSignal(autopilot.finished, timeout=400_000):
        window.show()
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [line["person"] for line in lines[:4]] == ["Ben Example", None, None, "Ada Example"]
    assert [line["reason"] for line in lines[1:3]] == ["no_match", "wrong_digits"]
    assert all(line["synthetic"] for line in lines)
    assert {line["person"] for line in lines if line["clip"].startswith("stranger")} == {None}
    dashboard = window.office.dashboard
    wait(lambda: dashboard.history.table.rowCount() == len(lines) > 30)
    dashboard.show_view(dashboard.trends)
    wait(lambda: "Face reliability at Main door drops after 17:00: add light" in dashboard.trends.advice.text())
    assert not home.exists()


def test_the_digits_are_on_the_screen_only_while_the_attempt_is_under_way(qtbot, site, open_window, press):
    asked, pressed, player, shown = [], [], actor("ada"), set()
    window = open_window(
        site, replace(player.devices, cue=lambda question: (asked.append(question), player.cue(question)))
    )
    door = window.door
    window.backend.tick.connect(lambda: shown.add((bool(pressed), door.digits.digits)))
    qtbot.waitUntil(lambda: bool(shown))
    pressed.append(True)
    press(door.start)
    assert door.headline.text() == "Welcome, Ada"
    assert shown - {(True, "")} == {(False, ""), (True, asked[0].digits)}
    assert (door.digits.digits, door.digits.isVisible()) == ("", False)


def test_enrolling_again_is_for_a_member_and_a_second_name_for_a_face_takes_an_override(
    qtbot, site, open_window, press
):
    window = open_window(attended(site), playing([persona("ada", n) for n in (4, 5, 6, 7, 1)]))
    enrolment = window.office.enrolment
    window.pages.setCurrentWidget(enrolment)
    enrolment.name.setText("Eve")
    enrolment.again.setChecked(True)
    press(enrolment.next)
    assert enrolment.details_error.text() == "Nobody is enrolled as Eve."
    enrolment.newcomer.setChecked(True)
    consent(enrolment, press)
    for _ in range(5):
        press(enrolment.takes.record)
    press(enrolment.takes.save)
    assert (enrolment.takes.feedback.text(), enrolment.takes.save.text()) == (
        "This face is enrolled already, as Ada (member 1).",
        "Enrol anyway",
    )
    press(enrolment.takes.save)
    assert site.roster.names() == {1: "Ada", 2: "Eve"}


def test_the_first_run_offers_the_networks_and_uses_them_once_a_download_is_whole(qtbot, home, mirror, open_window):
    window = open_window(Site(Settings(home=home, models_mirror=mirror.url)), actor("ada").devices)
    offer = window.office.networks
    assert (offer.isVisible(), mirror.asked) == (True, [])
    mirror.spoil = lambda data: data[:-1]
    qtbot.mouseClick(offer.download, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: "discarded" in offer.message.text(), timeout=PATIENCE_MS)
    mirror.spoil = None
    qtbot.mouseClick(offer.download, Qt.MouseButton.LeftButton)
    backend = window.backend
    qtbot.waitUntil(lambda: backend.ready and backend.runner.recogniser.networks is not None, timeout=PATIENCE_MS)
    assert window.office.enrolment.isVisible()


def test_going_on_without_the_networks_is_remembered_and_the_dashboard_says_so(qtbot, home, open_window):
    window = open_window(Site(load_settings()), actor("ada").devices)
    qtbot.mouseClick(window.office.networks.without, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(window.office.enrolment.isVisible)
    assert not load_settings().offer_networks
    window.pages.setCurrentWidget(window.office.dashboard)
    qtbot.waitUntil(lambda: "work alone" in window.office.dashboard.status.text(), timeout=PATIENCE_MS)
    qtbot.mouseClick(window.office.dashboard.add_networks, Qt.MouseButton.LeftButton)
    assert window.office.networks.isVisible()


def test_a_second_look_is_consented_to_in_german_has_a_take_done_again_and_keeps_the_rest(
    qtbot, site, open_window, press
):
    window = open_window(site, playing([persona("ada", n) for n in (4, 5, 6, 7)]))
    enrolment, takes = window.office.enrolment, window.office.enrolment.takes
    window.pages.setCurrentWidget(enrolment)
    enrolment.second_look.setChecked(True)
    enrolment.name.setText("1")
    qtbot.waitUntil(lambda: window.backend.ready, timeout=PATIENCE_MS)
    press(enrolment.next)
    enrolment.consent.setChecked(True)
    enrolment.learning_consent.setChecked(True)
    press(enrolment.language)
    qtbot.waitUntil(lambda: enrolment.consent.text() == "Ich stimme zu")
    assert (enrolment.consent.isChecked(), enrolment.learning_consent.isChecked()) == (False, False)
    enrolment.consent.setChecked(True)
    enrolment.learning_consent.setChecked(True)
    press(enrolment.begin)
    for _ in range(3):
        press(takes.record)
    before = dict(takes.good)
    press(takes.chips[1])
    press(takes.record)
    assert [takes.good[place] is before[place] for place in range(3)] == [True, False, True]
    assert site.roster.find("Ada").takes == 3
    press(takes.save)
    ada = site.roster.find("Ada")
    assert (ada.takes, ada.second_look, ada.with_digits, ada.consent[:15]) == (6, True, True, "Ich willige ein")
    assert ada.learning_consent.startswith("Ich willige außerdem ein")
    press(enrolment.finish)
    qtbot.waitUntil(lambda: enrolment.consent.text() == "I agree")
