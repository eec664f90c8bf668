import json

import pytest

from kiosk.admin import rules
from kiosk.admin.outputs import add_output
from kiosk.domain.outputs import Means, Output
from kiosk.door.service import DoorService
from tests.doors import WallClock


@pytest.fixture
def clock():
    return WallClock()


@pytest.fixture
def start_door(site, clock):
    """Starts the site's door, after stopping it if it runs."""
    started = []

    def start():
        if started:
            started.pop().close()
        started.append(DoorService(site.store, clock))
        return started[0]

    yield start
    if started:
        started[0].close()


@pytest.fixture
def door(start_door):
    return start_door()


@pytest.fixture
def relay(site, board):
    """The board of the door's lock. A door that starts releases it first."""
    add_output(site.store, "test", Output("Strike", Means.RELAY, board.port, 1))
    rules.set_door(site.store, "test", None, unlock_s=0.5)
    return board


@pytest.fixture
def alerts(site, hook, certificate):
    """The alerts that a webhook has heard so far, each with its member."""
    add_output(site.store, "test", Output("Guard", Means.WEBHOOK, hook.url, None), certificate[0])
    return lambda: [(told["event_type"], told["member"]) for told in (json.loads(body) for _, body in hook.heard)]
