"""Real kills, and a disk that really refuses to grow."""

import random
import resource
import subprocess
import sys
import time

import pytest

from kiosk.domain.events import Filter, Kind
from kiosk.store.site import Site

pytestmark = pytest.mark.slow

WORKER = """
import resource, sys
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Settings
from kiosk.admin import people
from kiosk.domain.changes import Details
from kiosk.store.site import Site
from kiosk.store.custody import rotate_key
from kiosk.store.roster import Biometrics, Learnt
from kiosk.door.service import DoorService

site = Site(Settings())
biometrics = Biometrics.of(site.roster.enrolment(site.roster.find("1")), Learnt(*site.roster.templates(1), b""), "")
door = DoorService(site.store)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
print("ready", flush=True)
try:
    while True:
        person, pin = people.add(site.store, "test", Details("Copy"), biometrics)
        print("person", person.number, flush=True)
        print("event", door.enter_pin(person.number, pin).event.uid.hex(), flush=True)
        site.store.sync()
        if sys.argv[2] == "rotating":
            rotate_key(site.store, "test")
except KioskError as error:
    print("refused", error, flush=True)
"""


def start(largest_file=resource.RLIM_INFINITY, work="enrolling"):
    worker = subprocess.Popen(
        [sys.executable, "-c", WORKER, str(largest_file), work], stdout=subprocess.PIPE, text=True
    )
    assert worker.stdout.readline() == "ready\n"
    return worker


def assert_whole(settings, said):
    site = Site(settings)
    site.store.sync()
    finished = {what: {line.split()[1] for line in said if line.startswith(what)} for what in ("person", "event")}
    everyone = site.roster.everyone()
    assert finished["person"] <= {str(person.number) for person in everyone}
    assert finished["event"] <= {event.uid.hex() for event in site.log.every(Filter((Kind.ATTEMPT,)))}
    assert all(
        len(site.roster.enrolment(person).takes) == 3 and site.roster.templates(person.number) for person in everyone
    )
    assert sum(event.what == "enrol" for event in site.log.every(Filter())) == len(everyone)
    assert "events verify" in site.log.verify()
    site.close()


@pytest.mark.parametrize("work", ["enrolling", "rotating"])
def test_a_kill_at_any_moment_loses_nothing_finished_and_leaves_nothing_half_made(either, work):
    rng, said = random.Random(0), []
    for _ in range(5):
        worker = start(work=work)
        said.append(worker.stdout.readline())
        time.sleep(rng.uniform(0, 0.3))
        worker.kill()
        said += worker.communicate()[0].splitlines()
        assert not any(line.startswith("refused") for line in said)
    assert_whole(either.settings, said)


@pytest.mark.parametrize("room", [10_000, 300_000, 2_000_000])
def test_a_full_disk_refuses_the_change_and_loses_nothing(site, home, room):
    said = start((home / "kiosk.db").stat().st_size + room).communicate()[0].splitlines()
    assert said[-1].startswith("refused")
    assert_whole(site.settings, said)
