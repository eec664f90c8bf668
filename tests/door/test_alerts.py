import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from kiosk.admin import people
from kiosk.admin.outputs import add_output, remove_output
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Filter, Kind
from kiosk.domain.outputs import Alert, Means, Output
from kiosk.door.alerts import UNDELIVERED
from kiosk.door.health import output_failures, troubles
from kiosk.runtime.supervisor import Supervisor
from kiosk.store.transaction import OUTPUT
from tests.doors import MONDAY
from tests.servers import until

# SQLite's index file takes 32 kB, so under this limit it can neither be made nor can anything be logged.
DURESS_ON_A_FULL_DISK = """
import resource, sys
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Settings
from kiosk.door.service import DoorService
from kiosk.store.store import Store

door = DoorService(Store(Settings()))
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
try:
    print(door.enter_pin(1, sys.argv[1]).decision.outcome)
except KioskError:
    print("shut")
door.close()
"""


def test_a_duress_pin_needs_somewhere_to_alert_then_opens_like_any_other(site, door, ada_pin, request):
    with pytest.raises(KioskError, match="alert nobody"):
        people.set_duress_pin(site.store, "test", 1)
    alerts = request.getfixturevalue("alerts")
    duress = people.set_duress_pin(site.store, "test", 1)
    usual, forced = (door.enter_pin(1, typed).decision for typed in (ada_pin, duress))
    assert usual == forced
    assert forced.person == 1
    until(lambda: alerts() == [("duress", 1)])
    with pytest.raises(KioskError, match="would then alert nobody"):
        remove_output(site.store, "test", "guard")


def test_a_duress_alert_goes_out_though_the_disk_is_full_and_the_door_stays_shut(site, alerts):
    duress = people.set_duress_pin(site.store, "test", 1)
    done = subprocess.run([sys.executable, "-c", DURESS_ON_A_FULL_DISK, duress], capture_output=True, text=True)
    assert (done.stdout, alerts()) == ("shut\n", [("duress", 1)])


def test_a_duress_alert_goes_out_while_the_keypad_is_paused(site, alerts, door):
    duress = people.set_duress_pin(site.store, "test", 1)
    for number in range(2, 12):
        door.enter_pin(number, "000000")
    assert door.enter_pin(1, duress).decision.reason is Reason.KEYPAD_PAUSED
    until(lambda: ("duress", 1) in alerts())


def test_a_dead_device_a_full_disk_and_an_overdue_backup_each_alert_once(site, alerts, start_door, clock, monkeypatch):
    clock.now = datetime.now(UTC)
    supervisor = Supervisor(site.store, start_door(), lambda: ["Camera 0 was not found."])
    supervisor.check_this_door()
    assert supervisor.troubles == []
    monkeypatch.setattr("kiosk.door.health.LEAST_FREE_BYTES", 10**18)
    for later in (timedelta(days=8), timedelta(seconds=1)):  # too soon for a message in flight to be sent again
        clock.now += later
        supervisor.check_this_door()
        supervisor.check_the_site()
    logged = until(lambda: len(events := site.log.find(Filter((Kind.ALERT,)), 9)) == len(alerts()) == 3 and events)
    assert sorted(event.what for event in logged) == ["dead_device", "full_disk", "overdue_backup"]
    assert "Camera 0 was not found." in [trouble.words for trouble in troubles(site.store, clock.now)]


def test_an_alert_that_could_not_be_delivered_is_sent_again_even_after_a_restart(site, alerts, hook, start_door):
    hook.status = 503
    start_door().alert(Alert.FULL_DISK, "")
    assert "503" in until(lambda: output_failures(site.store))["Guard"]
    hook.status = 200
    start_door()
    until(lambda: len(alerts()) == 2 and not output_failures(site.store) and not site.store.journal.read(UNDELIVERED))
    assert len({json.loads(body)["id"] for _, body in hook.heard}) == 1


@pytest.mark.parametrize(
    "spelling", [{}, {"on": "a00101a2", "off": "A0 01 03 A4"}, {"on": Output.off, "off": Output.on}]
)
def test_a_relay_for_alerts_is_refused_on_the_locks_channel_under_any_name_of_its_port(site, relay, tmp_path, spelling):
    (link := tmp_path / "by-id").symlink_to(relay.port)
    with pytest.raises(KioskError, match="an alert would open the door"):
        add_output(site.store, "test", Output("Siren", Means.RELAY, str(link), None, **spelling))
    add_output(site.store, "test", Output("Siren", Means.RELAY, str(link), None, on="A0 02 01 A3", off="A0 02 00 A2"))
    with pytest.raises(KioskError, match="an alert would open the door"):
        add_output(site.store, "test", Output("Gate", Means.RELAY, relay.port, 1, on="A00201A3", off="A00200A2"))


def test_a_stored_relay_for_alerts_on_the_locks_channel_is_never_pulsed(site, relay, alerts, start_door):
    with site.store.change("test") as change:
        change.records.put(OUTPUT, "Siren", Output("Siren", Means.RELAY, relay.port, None))
    door = start_door()
    for _ in range(5):
        door.enter_pin(1, "wrong")
    until(alerts)
    start_door()  # which waits for every output
    assert "on" not in relay.commands()
    assert any("Siren gets no alerts" in trouble.words for trouble in troubles(site.store, MONDAY))
