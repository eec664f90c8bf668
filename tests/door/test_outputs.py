import hashlib
import hmac
import json
import shlex
import sys
import time

import pytest

from kiosk.admin import rules
from kiosk.admin.outputs import add_output
from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Alert, Means, Message, Output
from kiosk.door.events import Instruction
from kiosk.door.health import output_failures
from kiosk.door.outputs.lines import Lines
from tests.servers import until


def failure_of(door, instruction=Instruction.UNLOCK, output=""):
    try:
        door.order(instruction, "test", output)
    except KioskError as error:
        return str(error)
    return None


def test_a_signed_webhook_names_no_person_and_a_hanging_one_holds_up_nothing(
    site, door, ada_pin, hook, board, certificate
):
    secret = add_output(site.store, "test", Output("A hook", Means.WEBHOOK, hook.url, 1), certificate[0]).secret
    add_output(site.store, "test", Output("Strike", Means.RELAY, board.port, 1))
    hook.answering.clear()
    assert door.enter_pin(1, ada_pin).decision.person == 1
    until(lambda: board.commands() and hook.heard)
    [(headers, body)] = hook.heard
    assert headers["X-Kiosk-Signature"] == f"sha256={hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()}"
    told = json.loads(body)
    assert (told["event_type"], told["member"], told["seconds"], b"Ada" in body) == ("unlock", 1, 5, False)
    assert told["expires_at"] > told["at"]
    hook.status = 500
    hook.answering.set()
    assert "500" in until(lambda: output_failures(site.store))["A hook"]
    hook.status = 200
    assert failure_of(door, Instruction.TEST_OUTPUT, "a hook") is None
    until(lambda: (output_failures(site.store), len(hook.heard)) == ({}, 2))


def test_a_server_whose_certificate_is_not_trusted_is_sent_nothing(site, door, hook, broker):
    add_output(site.store, "test", Output("Hook", Means.WEBHOOK, hook.url, 1))
    add_output(site.store, "test", Output("Broker", Means.MQTT, broker.url, 1, "sesame"))
    assert failure_of(door)
    failures = until(lambda: len(found := output_failures(site.store)) == 2 and found)
    assert all("CERTIFICATE_VERIFY_FAILED" in failure for failure in failures.values())
    assert hook.heard == []


def test_an_unlock_over_mqtt_is_announced_to_home_assistant_and_never_retained_or_queued(
    site, door, broker, certificate
):
    add_output(site.store, "test", Output("Broker", Means.MQTT, broker.url, 1, "sesame"), certificate[0])
    add_output(site.store, "test", Output("Guard", Means.MQTT, broker.url, None, "sesame"), certificate[0])
    (heard, _), (_, away) = broker.listen(), broker.listen("away")
    away.disconnect()
    away.loop_stop()
    assert failure_of(door) is None
    event, config = until(lambda: len(heard) == 2 and heard)
    assert (event.topic, json.loads(event.payload)["event_type"]) == ("office/1/unlock", "unlock")
    assert config.topic.startswith("homeassistant/event/")
    assert json.loads(config.payload)["state_topic"] == event.topic
    door.alert(Alert.FULL_DISK, "")
    until(lambda: len(heard) == 4)
    later, _ = broker.listen("away")
    until(lambda: sum(message.retain for message in later) == 2)
    assert {message.topic for message in later if message.topic.startswith("office")} == {"office/1/alert"}


def test_an_unlock_that_finds_the_broker_down_is_not_sent_when_it_is_back(site, door, broker, certificate):
    add_output(site.store, "test", Output("Broker", Means.MQTT, broker.url, 1, "sesame"), certificate[0])
    broker.stop()
    assert "refused" in failure_of(door)
    broker.start()
    heard, _ = broker.listen()
    door.order(Instruction.TEST_OUTPUT, "test", "broker")
    until(lambda: len(heard) == 2)
    assert json.loads(heard[0].payload)["event_type"] == "test"


def test_a_wrong_password_for_the_broker_says_so(site, door, broker, certificate):
    add_output(site.store, "test", Output("Broker", Means.MQTT, broker.url, 1, "guess"), certificate[0])
    assert failure_of(door) == "an output failed: Broker: the broker refused: not authorized"


def test_nothing_is_sent_past_its_deadline(board, hook, broker, certificate, tmp_path):
    targets = {
        Means.RELAY: board.port,
        Means.WEBHOOK: hook.url,
        Means.MQTT: broker.url,
        Means.COMMAND: f"touch {tmp_path}/ran",
    }
    reports = []
    lines = Lines(reports.append)
    for means, target in targets.items():
        output = Output("Late", means, target, 1, "sesame", certificate[0].read_text())
        lines.send(output, Message("unlock", 1, "Main door", 5), time.monotonic() - 0.1)
    lines.close()
    assert ["too l" in report.failure for report in reports if not report.is_follow_up] == [True] * 4
    assert (board.commands(), hook.heard, (tmp_path / "ran").exists()) == ([], [], False)


def test_a_command_gets_its_arguments_as_they_are_and_the_event_on_its_input(site, door, tmp_path):
    script = "import sys, os; open(sys.argv[1], 'w').write(repr([sys.argv[2:], os.environ['KIOSK_EVENT'], input()]))"
    line = f"{shlex.join([sys.executable, '-c', script, str(tmp_path / 'told')])} $HOME ; *"
    add_output(site.store, "test", Output("Script", Means.COMMAND, line, 1))
    rules.set_door(site.store, "test", None, name="$(reboot)")
    assert failure_of(door) is None
    told = (tmp_path / "told").read_text()
    assert told.startswith("[['$HOME', ';', '*'], 'unlock', ")
    assert '"door_name": "$(reboot)"' in told


@pytest.mark.parametrize(
    ("means", "target", "cause"),
    [
        (Means.MQTT, "mqtts://host/doors/#", "cannot hold"),
        (Means.MQTT, "mqtts://me:secret@host", "not in the address"),
        (Means.WEBHOOK, "file:///etc/passwd", "must start with https"),
        (Means.WEBHOOK, "https://host:port/", "port"),
        (Means.COMMAND, "open 'door", "no closing quotation"),
        (Means.RELAY, " ", "one line"),
    ],
)
def test_a_bad_output_is_refused_with_its_cause(site, means, target, cause):
    with pytest.raises(KioskError, match=cause):
        add_output(site.store, "test", Output("Bad", means, target, 1))
