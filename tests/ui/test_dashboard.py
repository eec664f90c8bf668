import csv
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt

from kiosk.admin import rules
from kiosk.admin.explanation import write_traces
from kiosk.admin.settings import load_settings
from kiosk.decision.checks import CHECKS
from kiosk.domain.challenge import Question
from kiosk.domain.decision import Decision, Evidence, Outcome, Reason, Trace
from kiosk.recognition.pauses import replayed
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import read_sample
from kiosk.store.log import Detail
from tests.doors import log_attempt
from tests.media import actor, answer, persona, sample_of
from tests.ui.test_window import column

GRANTED = Decision(Outcome.GRANTED, Reason.MATCH, 1)
HOARSE = Decision(Outcome.INCONCLUSIVE, Reason.VOICE_DISAGREES, 1, 20, Evidence(24, -4, 2, 1.5, 6.9, 1))


def trace(face=0.9, light=120):
    return Trace(
        (0, 1, 2), (face,) * 3, (0, 0.8, 0.8), (0, 0.7, 0.7), (1, 2), (1, 1.5), (0.4, 0.6), (0.5, 0.5), light, 20
    )


@pytest.fixture
def dashboard_of(open_window):
    def opened(site, devices=None):
        window = open_window(site, devices)
        window.pages.setCurrentWidget(window.office.dashboard)
        return window.office.dashboard

    return opened


def test_the_history_pages_back_and_is_filtered(qtbot, wait, site, dashboard_of):
    log_attempt(site, Detail(HOARSE, trace()), None, at=datetime(2026, 3, 1, 12, tzinfo=UTC))
    for _ in range(102):
        log_attempt(site, Detail(Decision(Outcome.GRANTED, Reason.PIN, 7)), 7)
    dashboard = dashboard_of(site)
    history = dashboard.history
    wait(lambda: history.table.rowCount() == 100)
    history.older.click()
    wait(lambda: column(history.table, 2) == ["Removed member 7", "Removed member 7", "Ada?"])
    assert not history.older.isEnabled()
    for name, typed, rows in (("person", "ada", 1), ("person", "7", 100), ("until", "2026-03-02", 1), ("door", "9", 0)):
        qtbot.keyClicks(dashboard.filters[name], typed)
        qtbot.keyClick(dashboard.filters[name], Qt.Key.Key_Return)
        wait(lambda rows=rows: history.table.rowCount() == rows)
        dashboard.filters[name].clear()
    assert history.chosen.summary.text() == "There is no door called 9."
    dashboard.outcome.setCurrentText("Inconclusive")
    wait(lambda: history.table.rowCount() == 1)


def test_an_attempt_says_why_and_is_exported_in_three_forms(wait, site, dashboard_of, tmp_path, monkeypatch):
    log_attempt(site, Detail(HOARSE, trace()), None)
    view = dashboard_of(site).history.chosen
    wait(lambda: view.attempt)
    why = "Inconclusive (the face of Ada): the voice did not support the person named"
    why += ", with evidence of -3.0 against a bar of 1.5."
    assert view.summary.text() == why
    assert [check.text().split("\n")[0] for check in view.checks if check.isVisible()] == [
        "✓ Face",
        "✕ Voice",
        "✓ Together",
    ]
    assert "Lips in sync" in view.facts.text()
    for kind, button in view.exports.items():
        monkeypatch.setattr(
            "PySide6.QtWidgets.QFileDialog.getSaveFileName", lambda *_, kind=kind: (str(tmp_path / f"a.{kind}"), "")
        )
        button.click()
        wait(lambda kind=kind: view.saved.text() == f"Saved a.{kind}")
    assert cv2.imread(str(tmp_path / "a.png")).std() > 5
    assert json.loads((tmp_path / "a.json").read_text())["why"] == why
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert [(float(row["seconds"]), row["speech"], row["phi_audio"]) for row in rows] == [
        (0, "0", ""),
        (1, "1", "0.4"),
        (1.5, "1", "0.6"),
        (2, "1", ""),
    ]
    assert (view.shares.isVisible(), view.weights.isVisible()) == (True, False)


def test_the_networks_weights_are_drawn_and_exported_beside_the_papers(wait, site, dashboard_of, tmp_path):
    log_attempt(site, Detail(HOARSE, replace(trace(), face_weight=(None, 1, 0.1), voice_weight=(None, 0, 1))), None)
    view = dashboard_of(site).history.chosen
    wait(lambda: view.attempt)
    assert (view.shares.isVisible(), view.weights.isVisible()) == (False, True)
    np.testing.assert_array_equal(view.weights.items["face"].getData()[1], [np.nan, 1, 0.1])
    write_traces(tmp_path / "a.csv", view.attempt)
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [(row["phi_audio"], row["voice_weight"]) for row in rows] == [
        ("", ""),
        ("0.4", "0.0"),
        ("0.6", ""),
        ("", "1.0"),
    ]


def test_trends_go_by_the_doors_own_clock_and_give_advice(wait, either, dashboard_of):
    rules.set_door(either.store, "test", None, time_zone="Asia/Tokyo")
    for day in range(6):
        morning = datetime(2026, 3, 2 + day, 0, 30, tzinfo=UTC)
        log_attempt(either, Detail(GRANTED, trace()), 1, at=morning)
        log_attempt(either, Detail(HOARSE, trace(0.3, 30)), None, at=morning + timedelta(hours=8))
    either.store.sync()
    dashboard = dashboard_of(either)
    dashboard.show_view(trends := dashboard.trends)
    wait(lambda: trends.total.text() == "12 attempts, of which 6 did not open")
    assert trends.advice.text().splitlines() == [
        "! Face reliability at Main door drops after 17:00: add light (6 attempts).",
        "! Ada is often asked again: re-enrol (6 of 12 attempts).",
    ]
    faces = trends.hours.items["face"].opts
    np.testing.assert_allclose([faces["x"].round(), faces["height"]], [[9, 17], [0.9, 0.3]])
    assert list(trends.days.items["inconclusive"].opts["height"]) == [0, *[1] * 6]
    dashboard.filters["since"].setText("2026-03-06")
    dashboard.refresh()
    wait(lambda: (trends.total.text()[:2], trends.advice.text()) == ("4 ", "The traces call for no change."))


def test_an_attempt_shows_the_checks_that_were_made_and_which_one_overruled_the_cascade(
    wait, site, vision, dashboard_of
):
    replay = sample_of(vision, *answer("ada", "70428"), True)
    log_attempt(site, Recogniser(site).begin(question=Question("82407")).run(replayed(replay)).detail)
    view = dashboard_of(site).history.chosen
    wait(lambda: view.attempt)
    shown = [label.text().split("\n")[0] for label in view.checks if label.isVisible()]
    with_networks = ("Confident", "Speaker of phrase", "One voice", "One person")
    made = [check.name for check in CHECKS if check.name not in ("Claim enrolled", *with_networks)]
    assert [line[2:] for line in shown] == made
    assert "✕ Right digits" in shown
    assert any(step.says.text().startswith("Accepts Ada, but fails") for step in view.path.steps)


def test_a_rule_is_tried_on_past_attempts_and_changes_nothing_until_it_is_applied(wait, site, vision, dashboard_of):
    recogniser = Recogniser(site)
    for clip in (persona("ada", 6), persona("stranger", 1)):
        judged = recogniser.begin().run(replayed(read_sample(clip, vision)))
        log_attempt(site, judged.detail)
    dashboard = dashboard_of(site)
    dashboard.show_view(view := dashboard.what_if)
    for rule, said in (
        ("A +", "Rule:"),
        ("rws", "None of 2 attempts would change."),
        ("N0", "Of 2 attempts, 0 more would be let in and 1 fewer. No scores"),
    ):
        view.rule.setEditText(rule)
        assert not view.apply.isEnabled()
        view.replay.click()
        wait(lambda said=said: view.summary.text().startswith(said))
    assert (column(view.table, 1), column(view.table, 2), load_settings().rule) == (["Ada"], ["Let in"], "kiosk")
    view.apply.click()
    wait(lambda: view.summary.text().startswith("Applied"))
    assert load_settings().rule == "N0"


def test_a_desk_watches_another_machines_door_live_on_a_second_screen_after_signing_out(
    wait, site, join, open_window, dashboard_of
):
    dashboard = dashboard_of(join("Desk", "desk"))
    dashboard.live.pop_out.click()
    live = dashboard.second_screen
    dashboard.window().sign_out()
    live.door.setCurrentText("Main door")
    site.store.sync()
    door = open_window(site, actor("ada").devices, signed_in=False).door
    wait(door.start.isEnabled)
    door.start.click()
    wait(
        lambda: (
            np.isfinite(live.weights.items["voice"].getData()[1]).sum() > 10
            and live.figures["SNR"].text().endswith("dB")
        )
    )
    assert live.reliability.items["voice"].getData()[1].max() > 0.5
    assert live.isVisible()
