"""The controller under random credentials, orders and faults, against a model that knows only what operators set.

The store, its journal and the health checks are the real ones. The clock and the outputs are simulated, so that hours
pass in no time. Each promise has a name, and the last test shows that breaking the code breaks that promise.
"""

import shutil
import tempfile
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from sqlalchemy import QueuePool

from kiosk.admin import people, rules
from kiosk.admin.lockdown import begin_lockdown, end_lockdown
from kiosk.admin.outputs import add_output
from kiosk.domain.changes import Details
from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter
from kiosk.domain.outputs import Means, Output
from kiosk.domain.settings import Settings
from kiosk.door import events, health
from kiosk.door.clock import Moment
from kiosk.door.controller import DoorController
from kiosk.door.events import Instruction, Order
from kiosk.door.memory import Memory
from kiosk.store import database, journal
from kiosk.store.database import BusyError, StoreError
from kiosk.store.log import Detail
from kiosk.store.site import Site
from kiosk.store.transaction import PERSON
from kiosk.text.changes import parse_details
from kiosk.text.dates import parse_days
from tests.damage import damage
from tests.doors import MONDAY

pytestmark = pytest.mark.slow

ADA, BO, CY = MEMBERS = (1, 2, 3)  # always; in office hours; until Monday's end
HOLIDAY = date(2027, 1, 5)
UNLOCK_S = 5
EXAMPLES = 40  # runs of 20 steps; the same number must be enough to find each sabotage
CHANGES = ("suspension", "lockdown", "with pin", "open hours")
DATABASE_STATES = ("well", "well", "well", "full", "full", "busy", "slow", "unreadable")
DAMAGE = {"holiday": None, "schedule": None, "group": "staff", "person": "2", "door": None, "policy": None}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A site's folder, and its members' PINs."""
    site = Site(Settings(home=tmp_path_factory.mktemp("model") / "home"))
    store = site.store
    rules.set_door(store, "test", None, time_zone="UTC", unlock_s=UNLOCK_S)
    rules.set_policy(store, "test", {"backup_days": 0})
    rules.set_schedule(store, "test", "Office", "mon-fri 8:00-18:00")
    rules.add_holiday(store, "test", parse_days(str(HOLIDAY)), "")
    rules.set_group(store, "test", "Staff", doors=None, schedule="Office")
    add_output(store, "test", Output("Strike", Means.RELAY, "/dev/null", 1))
    add_output(store, "test", Output("Guard", Means.COMMAND, "true", None))
    details = Details("Ada"), parse_details("Bo", "Staff"), parse_details("Cy", expires=str(MONDAY.date()))
    pins = {person.number: pin for person, pin in (people.add(store, "test", each) for each in details)}
    with store.change("test") as change:
        change.records.put_all(PERSON, {p.number: replace(p, networks="a pair") for p in change.site.people})
    return site.settings.home, pins


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch, caplog):
    """Most of the time would go on syncing the disk, opening connections and asking whether the door runs."""
    configure = database._configure

    def configure_without_syncs(connection, record):
        configure(connection, record)
        connection.execute("PRAGMA synchronous = OFF")

    monkeypatch.setattr(database, "_configure", configure_without_syncs)
    monkeypatch.setattr(database, "NullPool", QueuePool)
    caplog.set_level("CRITICAL", "kiosk")
    monkeypatch.setattr(health, "is_door_running", lambda _: True)


def in_office_hours(at):
    return at.weekday() < 5 and 8 <= at.hour < 18 and at.date() != HOLIDAY


class SimulatedOutputs:
    """A relay with its keeper, which releases it on time unless the board cannot be reached, and a line for alerts."""

    def __init__(self, world):
        self.world, self.reports, self.alerts = world, [], []
        self.is_on, self.off_at_s, self.is_plugged = False, 0, True
        self.last, self.told = None, None

    def send(self, output, message, deadline_s):
        if output.takes_alerts:
            self.alerts.append(message.event)
            self.reports.append(events.OutputReported(output, message.id, None))
            return
        failure, now_s = None if self.is_plugged else "unplugged", self.world.now.monotonic_s
        if message.event == "release":
            self.off_at_s = now_s
        elif now_s > deadline_s:
            failure = "too late"
        elif self.is_plugged:
            try:
                self.world.check_unlock(message)
            except AssertionError as error:  # which the controller would take for a fault of its own
                self.world.broken = error
            self.off_at_s = max(now_s + message.seconds, self.off_at_s if self.is_on else 0)
            self.is_on = True
        self.keep_time()
        self.last, self.told = (output, message.id), (failure, self.is_on)
        self.reports.append(events.OutputReported(*self.last, *self.told))

    def keep_only(self, outputs):
        pass

    def keep_time(self):
        if self.is_plugged and self.world.now.monotonic_s >= self.off_at_s:
            self.is_on = False

    def follow_up(self):
        self.keep_time()
        state = None if self.is_plugged else "unplugged", self.is_on
        if self.last and state != self.told:
            self.told = state
            self.reports.append(events.OutputReported(*self.last, *state, is_follow_up=True))


STEPS = []


def step(**arguments):
    """As rules of their own, about half would be switched off in each run, and few faults would ever meet."""

    def register(method):
        STEPS.append(st.tuples(st.just(method.__name__), st.fixed_dictionaries(arguments)))
        return method

    return register


class World(RuleBasedStateMachine):
    def __init__(self, home, pins):
        super().__init__()
        self.folder, self.pins = Path(tempfile.mkdtemp()), pins
        shutil.copytree(home, self.folder / "home")
        self.office, self.site = Site(Settings(home=self.folder / "home")), None
        self.now, self.outputs = Moment(MONDAY, 1000), SimulatedOutputs(self)
        self.latest_seen = MONDAY  # by a door that could note it
        self.database, self.damaged = "well", set()
        self.suspended, self.locked_down, self.with_pin, self.open_hours = set(), False, False, False
        self.cause, self.given, self.events_before = None, [], 0
        self.may_be_on_until_s, self.alerts_at_unlock, self.broken = 0, 0, None
        self.start()

    def teardown(self):
        self.site.close()
        self.office.close()
        shutil.rmtree(self.folder)

    def start(self):
        if self.site:
            self.site.close()
        self.site = Site(self.office.settings)
        copy = self.site.store.copy
        read, write = copy.read, copy.write

        def faulty_read():
            if self.database == "unreadable":
                raise StoreError("unreadable")
            return read()

        def faulty_write(hurried=False):
            if self.database == "slow":
                self.pass_time(3)
            if self.database in ("full", "unreadable", "busy"):
                raise (BusyError if self.database == "busy" else StoreError)(self.database)
            return write(hurried)

        copy.read, copy.write = faulty_read, faulty_write
        self.controller = DoorController(self.site.store, self.outputs, lambda: self.now)

    def pass_time(self, seconds):
        self.now = Moment(self.now.wall + timedelta(seconds=seconds), self.now.monotonic_s + seconds)

    def handle(self, event):
        self.controller.handle(event)
        self.outputs.follow_up()
        while self.outputs.reports:
            self.controller.handle(self.outputs.reports.pop(0))

    def ask(self, cause, make_event, late_s):
        """`cause` is the member who has proved themselves, "operator", or None for nobody."""
        answer, asked_at = Future(), self.now
        self.cause, self.events_before = (cause, asked_at), len(self.logged_unlocks())
        self.pass_time(late_s)
        self.handle(make_event(asked_at, answer))
        self.cause = None
        assert answer.done()
        return None if answer.exception() else answer.result()

    def logged_unlocks(self):
        """In the log, or in the spool on their way there."""
        vault, spool = self.office.store.vault(), sorted((self.folder / "home" / "spool").glob("*.entry"))
        spooled = [event for file in spool for event in journal._opened(file.read_bytes(), vault).events]
        found = [*sorted(self.office.log.find(Filter(), 999), key=lambda event: event.id), *spooled]
        return [event for event in found if event.what in ("unlock", "open hours begin", "open hours end")]

    def has_right(self, member):
        at = self.now.wall
        if member in self.suspended or self.locked_down:
            return False
        if member != ADA and at < self.latest_seen - timedelta(minutes=10):
            return False
        return {ADA: True, BO: in_office_hours(at), CY: at.date() <= MONDAY.date()}[member]

    def check_unlock(self, message):
        """Called at the moment when the relay goes on."""
        promise = "widened" if self.damaged and message.member in (BO, None) else "no right"  # a schedule decides
        logged, now_s = self.logged_unlocks(), self.now.monotonic_s
        if message.seconds > UNLOCK_S:
            assert self.open_hours and not self.locked_down and in_office_hours(self.now.wall), promise
            assert [event.what for event in logged if event.what != "unlock"][-1:] == ["open hours begin"], "unlogged"
        else:
            who, asked_at = self.cause or (None, None)
            assert who == "operator" or (who == message.member and self.has_right(who)), promise
            if who != "operator" and self.with_pin:
                assert sorted(self.given[-2:]) == [(who, "biometrics"), (who, "pin")], "one factor"
            assert [e.member for e in logged[self.events_before :] if e.what == "unlock"] == [message.member], (
                "unlogged"
            )
            assert now_s - asked_at.monotonic_s <= 2, "late"
        if not self.outputs.is_on:
            self.alerts_at_unlock = self.outputs.alerts.count("stuck_lock")
        self.may_be_on_until_s = max(self.may_be_on_until_s, now_s + message.seconds)

    @initialize(
        scene=st.sampled_from([(24, "holiday"), (0, None), (9, None), (24, None), (9, "schedule")]),
        change=st.sampled_from([None, "with pin", "open hours"]),
    )
    def begin(self, scene, change):
        """In office hours, after them, or on the holiday; and perhaps with the record that says so damaged."""
        hours, harm = scene
        if change:
            self.change_the_rules(ADA, change)
        self.wait(hours * 3600)
        if harm:
            self.damage_a_record(harm)
        self.everyone_comes_with_both_credentials()

    @step(
        member=st.sampled_from(MEMBERS), right=st.sampled_from([True, True, False]), late_s=st.sampled_from([0, 0, 3])
    )
    def enter_pin(self, member, right, late_s):
        typed = self.pins[member] if right else "wrong"
        self.given.append((member if right else 0, "pin"))
        attempt = self.ask(member if right else None, lambda *rest: events.PinEntered(member, typed, *rest), late_s)
        self.check_answer(attempt)

    @step(member=st.sampled_from([*MEMBERS, None]), late_s=st.sampled_from([0, 0, 3]))
    def present_biometrics(self, member, late_s):
        decision = (
            Decision(Outcome.GRANTED, Reason.MATCH, member) if member else Decision(Outcome.DENIED, Reason.NO_MATCH)
        )
        self.given.append((member or 0, "biometrics"))
        self.check_answer(self.ask(member, lambda *rest: events.BiometricsJudged(Detail(decision), *rest), late_s))

    @step()
    def everyone_comes_with_both_credentials(self):
        for member in MEMBERS:
            self.present_biometrics(member, 0)
            if self.with_pin:
                self.enter_pin(member, True, 0)

    def check_answer(self, attempt):
        if attempt and attempt.decision.person is not None:
            assert self.outputs.is_plugged, "welcomed at a dead lock"

    @step(late_s=st.sampled_from([0, 0, 3]))
    def order_an_unlock(self, late_s):
        self.ask(
            "operator", lambda at, answer: events.OrderGiven(Order(Instruction.UNLOCK, "test", at), answer), late_s
        )

    @step(member=st.sampled_from(MEMBERS), change=st.sampled_from(CHANGES), comes=st.booleans())
    def change_the_rules_for(self, member, change, comes):
        self.change_the_rules(member, change)
        if comes:
            self.present_biometrics(member, 0)

    def change_the_rules(self, member, change):
        store = self.office.store
        if self.damaged & {"door", "person", "group", "schedule"}:
            return  # an edit would then be a repair
        if change == "suspension":
            self.suspended ^= {member}
            people.edit(store, "test", member, Details(suspended=member in self.suspended))
        elif change == "lockdown":
            self.locked_down = not self.locked_down
            (begin_lockdown if self.locked_down else end_lockdown)(store, "test", None)
            if self.locked_down and not self.controller.view.shut:
                self.may_be_on_until_s = min(self.may_be_on_until_s, self.now.monotonic_s)
                self.handle(events.Tick())
        elif change == "with pin":
            self.with_pin = not self.with_pin
            rules.set_door(store, "test", None, with_pin=self.with_pin)
        else:
            self.open_hours = not self.open_hours
            rules.set_door(store, "test", None, open_hours="Office" if self.open_hours else None)

    @step()
    def begin_or_end_a_lockdown_during_an_unlock(self):
        self.order_an_unlock(0)
        self.change_the_rules(ADA, "lockdown")
        self.wait(0.5)

    @step(seconds=st.sampled_from([0.5, 10, 40, 6 * 3600]))
    def wait(self, seconds):
        self.pass_time(seconds)
        self.outputs.follow_up()
        if self.database == "well":
            self.latest_seen = max(self.latest_seen, self.now.wall)
        self.handle(events.Tick())

    @step(hours=st.sampled_from([-48, -9, 9, 24]), member=st.sampled_from([None, BO, CY]))
    def set_the_clock(self, hours, member):
        self.now = Moment(self.now.wall + timedelta(hours=hours), self.now.monotonic_s)
        if member:
            self.present_biometrics(member, 0)

    @step(keeper_too=st.booleans())
    def kill_and_restart(self, keeper_too):
        outputs, self.given = self.outputs, []
        outputs.off_at_s, outputs.last, outputs.reports = float("inf") if keeper_too else 0, None, []
        outputs.keep_time()
        if self.database == "unreadable":  # the app does not start on such a site
            self.database = "well"
        self.start()
        self.handle(events.Tick())

    @step(
        state=st.sampled_from(DATABASE_STATES),
        ada_comes=st.booleans(),
    )
    def change_the_database(self, state, ada_comes):
        self.database = state
        if ada_comes:
            self.enter_pin(ADA, True, 0)

    @step(kind=st.sampled_from(list(DAMAGE)))
    def damage_a_record(self, kind):
        self.damaged.add(kind)
        damage(self.office, kind, DAMAGE[kind])

    @step()
    def pull_or_push_the_plug(self):
        self.outputs.is_plugged = not self.outputs.is_plugged
        self.outputs.off_at_s = min(self.outputs.off_at_s, self.now.monotonic_s)
        self.handle(events.Tick())

    @step(killed=st.booleans())
    def lose_the_relay_during_an_unlock(self, killed):
        self.order_an_unlock(0)
        self.pull_or_push_the_plug()
        if killed:
            self.kill_and_restart(keeper_too=True)
        self.wait(10)

    @rule(chosen=st.one_of(STEPS))
    def take_a_step(self, chosen):
        name, arguments = chosen
        getattr(self, name)(**arguments)

    @invariant()
    def each_unlock_had_a_logged_right_and_was_sent_in_time(self):
        if self.broken:
            raise self.broken

    @invariant()
    def every_unlock_ends_or_an_alert_says_that_it_may_not_have(self):
        self.outputs.keep_time()
        if self.outputs.is_on and self.now.monotonic_s > self.may_be_on_until_s:
            assert self.outputs.alerts.count("stuck_lock") > self.alerts_at_unlock, "never ended"

    @invariant()
    def all_is_well_only_when_it_is(self):
        """A disk that refuses writes is left out: the real check goes by the free space, which this one has."""
        clock_is_wrong = self.now.wall < self.latest_seen - timedelta(minutes=10)
        lock_is_dead = (
            not self.outputs.is_plugged and self.database == "well" and not self.controller.view.write_failure
        )
        if self.damaged or self.locked_down or clock_is_wrong or lock_is_dead or self.database == "unreadable":
            assert health.troubles(self.site.store, self.now.wall), "not well"


def run(prepared, examples):
    limits = settings(
        max_examples=examples,
        stateful_step_count=20,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(seed(0)(lambda: World(*prepared)), settings=limits)


def test_the_door_keeps_its_promises_under_any_run_of_faults(prepared):
    run(prepared, EXAMPLES)


def ignoring_write_errors(commit):
    def commit_or_not(self, events=(), tries=()):
        with suppress(KioskError):
            return commit(self, events, tries)
        return events

    return commit_or_not


SABOTAGE = [
    ("no right", "kiosk.door.rules._refusal_by_standing", lambda *_: None),
    ("one factor", "kiosk.door.rules.missing_factor", lambda *_: None),
    ("unlogged", "kiosk.door.memory.Memory.commit", ignoring_write_errors(Memory.commit)),
    ("late", "kiosk.door.clock.Moment.seconds_since", lambda *_: 0),
    ("never ended", "kiosk.door.lock.Lock._give_alarm", lambda *_: None),
    ("never ended", "kiosk.door.lock.Lock.release", lambda *_: None),
    ("widened", "kiosk.store.directory.Directory.is_damaged", lambda _, kind, key=None: kind.name == "policy"),
    ("not well", "kiosk.door.health._of_the_outputs", lambda *_: []),
]


@pytest.mark.parametrize(("promise", "target", "broken"), SABOTAGE, ids=[target for _, target, _ in SABOTAGE])
def test_the_model_notices_when_a_promise_is_broken_on_purpose(prepared, monkeypatch, promise, target, broken):
    monkeypatch.setattr(target, broken)
    with pytest.raises(AssertionError, match=f"^{promise}"):
        run(prepared, EXAMPLES)
