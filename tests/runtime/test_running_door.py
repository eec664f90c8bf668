import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from kiosk.domain.errors import DeviceError
from kiosk.runtime.running_door import RunningDoor
from tests.media import persona

pytestmark = pytest.mark.slow

WITHOUT_A_WINDOW = """
import json, sys, threading, time
from kiosk.admin.settings import load_settings
from kiosk.runtime.running_door import RunningDoor
from kiosk.store.site import Site

door = RunningDoor(Site(load_settings()))
by_pin = door.service.enter_pin(1, sys.argv[1])
door.load()
while not (door.ready or door.problems):
    time.sleep(0.05)
by_biometrics = door.runner.attempt(threading.Event())
door.close()
qt = [name for name in sys.modules if name.startswith(("PySide6", "pyqtgraph"))]
print(json.dumps([by_pin.decision.person, by_biometrics.decision.person, qt]))
"""


def test_a_whole_door_lets_a_member_in_without_qt(site, ada_pin):
    clip = str(persona("ada", 6))
    settings = {"KIOSK_CAMERA": clip, "KIOSK_MICROPHONE": clip, "KIOSK_CHALLENGE": "off", "KIOSK_SOUNDS": "false"}
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_A_WINDOW, ada_pin], env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [1, 1, []]
    assert [attempt.decision.reason for attempt in site.log.latest(2)] == ["match", "pin"]


def test_a_door_whose_runner_cannot_load_says_why_and_still_takes_a_pin(site, ada_pin):
    def no_camera(_):
        raise DeviceError("there is no camera")

    with closing(RunningDoor(site, make_runner=no_camera)) as door:
        with pytest.raises(DeviceError):
            door.load()
        assert (door.ready, door.problems) == (False, ["there is no camera"])
        assert door.service.enter_pin(1, ada_pin).decision.person == 1
