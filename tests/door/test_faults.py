"""Two faults at once, or a fault at a bad moment. The controller is stepped by hand, so that the order is certain."""

from concurrent.futures import Future
from contextlib import contextmanager
from datetime import timedelta

import pytest

from kiosk.admin import people, rules
from kiosk.admin.outputs import add_output
from kiosk.domain.changes import Details
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.outputs import Alert, Means, Output
from kiosk.domain.settings import Settings
from kiosk.door import events
from kiosk.door.controller import DoorController
from kiosk.door.lock import RELAYS_STUCK
from kiosk.store.database import StoreError
from kiosk.store.log import Detail
from kiosk.store.store import Store
from kiosk.store.transaction import OUTPUT
from kiosk.ui.door.words import public_words
from tests.damage import damage

STRIKE = Output("Strike", Means.RELAY, "/dev/null", 1)


class Bench:
    """A controller with one member, whose outputs only record what they are sent."""

    def __init__(self, store, clock):
        self.store, self.clock, self.sent = store, clock, []
        self.pin = people.add(store, "test", Details("Ada"))[1]
        add_output(store, "test", STRIKE)
        self.restart()

    def restart(self):
        self.controller = DoorController(self.store, self, self.clock)
        self.handle = self.controller.handle

    def send(self, output, message, _deadline_s):
        self.sent.append((output.name, message))

    def keep_only(self, _outputs):
        pass

    def sent_to(self, name):
        return [message.event for to, message in self.sent if to == name]

    def enter(self, pin, member=1):
        self.handle(events.PinEntered(member, pin, self.clock(), answer := Future()))
        return answer

    @contextmanager
    def full_disk(self):
        def refuse(**_):
            raise StoreError("the disk is full")

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(self.store.copy, "write", refuse)
            yield


@pytest.fixture
def bench(home, clock):
    return Bench(Store(Settings(home=home)), clock)


def test_wrong_pins_that_could_not_be_written_still_count_against_the_member(bench):
    with bench.full_disk():
        assert all(bench.enter("wrong").exception(0) for _ in range(5))
    bench.handle(events.Tick())
    assert bench.enter(bench.pin).result(0).decision.reason is Reason.PIN_PAUSED


def test_a_pin_that_could_not_be_logged_is_no_first_factor(bench):
    rules.set_door(bench.store, "test", None, with_pin=True)
    with bench.full_disk():
        assert bench.enter(bench.pin).exception(0)
    match = Detail(Decision(Outcome.GRANTED, Reason.MATCH, 1))
    bench.handle(events.BiometricsJudged(match, bench.clock(), Future()))
    assert "unlock" not in bench.sent_to("Strike")


def test_open_hours_rest_while_the_disk_is_too_full_for_a_lockdown(bench):
    rules.set_schedule(bench.store, "test", "Shop", "daily 0:00-24:00")
    rules.set_door(bench.store, "test", None, open_hours="Shop")
    bench.handle(events.Tick())
    with bench.full_disk():
        bench.clock.now += timedelta(seconds=61)
        for _ in range(3):
            bench.handle(events.Tick())
        assert (bench.sent_to("Strike")[-1], bench.controller.view.stands_open) == ("release", False)
    for _ in range(2):
        bench.handle(events.Tick())
    assert (bench.sent_to("Strike")[-1], bench.controller.view.stands_open) == ("unlock", True)


def test_a_relay_that_takes_a_new_unlock_is_no_longer_stuck_and_its_next_failure_is_alerted(bench):
    add_output(bench.store, "test", Output("Guard", Means.COMMAND, "true", None))
    for count in (1, 2):
        bench.enter(bench.pin)
        unlock = bench.sent[-1][1]
        bench.handle(events.OutputReported(STRIKE, unlock.id, None, may_be_on=True))
        assert bench.store.journal.read(RELAYS_STUCK) == []
        bench.handle(events.OutputReported(STRIKE, unlock.id, "unplugged", may_be_on=True, is_follow_up=True))
        assert bench.sent_to("Guard").count("stuck_lock") == count


def test_no_alert_pulses_a_relay_while_the_lock_on_its_channel_cannot_be_read(bench):
    add_output(bench.store, "test", Output("Guard", Means.COMMAND, "true", None))
    with bench.store.change("test") as change:  # as release 0.2 allowed
        change.records.put(OUTPUT, "Siren", Output("Siren", Means.RELAY, STRIKE.target, None))
    damage(bench, "output", "strike")
    bench.handle(events.AlertRaised(Alert.DAMAGED_DATA, ""))
    assert (bench.sent_to("Siren"), bench.sent_to("Guard")) == ([], ["damaged_data"])


def test_a_call_for_help_is_sent_again_before_any_backlog(bench):
    add_output(bench.store, "test", Output("Guard", Means.COMMAND, "true", None))
    for alert in (*[Alert.LOCK_OUT] * 20, Alert.DURESS):
        bench.handle(events.AlertRaised(alert, ""))
    bench.sent.clear()
    bench.restart()
    bench.handle(events.Tick())
    assert bench.sent_to("Guard") == ["duress", *["lock_out"] * 20]


def test_a_damaged_pin_does_not_show_the_public_that_its_member_number_exists(bench):
    damage(bench, "pin")
    damaged, unknown = (bench.enter("000000", member).result(0).decision for member in (1, 2))
    assert (damaged.reason, unknown.reason) == (Reason.DAMAGED_RECORD, Reason.WRONG_PIN)
    assert public_words(damaged) == public_words(unknown)
