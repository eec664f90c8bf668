"""One sender for each means. Each raises if it fails, and sends nothing once its deadline has passed."""

import hmac
import json
import os
import shlex
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote, urlsplit

from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import TEST_PULSE_S, Alert, Means, Message, Output

_ALERT_PULSE_S = 3
_ANSWER_WITHIN_S = 5


class Sender(Protocol):
    def send(self, message: Message, deadline_s: float) -> None: ...

    def close(self) -> None: ...


def sender_for(output: Output) -> Sender:
    kinds: dict[Means, type[Relay | Mqtt | Webhook | Command]] = {
        Means.RELAY: Relay,
        Means.MQTT: Mqtt,
        Means.WEBHOOK: Webhook,
        Means.COMMAND: Command,
    }
    return kinds[output.means](output)


def _left_s(deadline_s: float) -> float:
    if (left_s := deadline_s - time.monotonic()) <= 0:
        raise KioskError("it took too long to reach, so nothing was sent")
    return left_s


@cache
def _tls(ca: str) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=ca or None)


class Relay:
    """Through `relay_keeper`, in a session of its own, which outlives a kill of this program."""

    def __init__(self, output: Output) -> None:
        script = Path(__file__).with_name("relay_keeper.py")
        self._command = [sys.executable, "-P", str(script), output.target, str(output.baud), output.on, output.off]
        self._keeper: subprocess.Popen[str] | None = None

    def send(self, message: Message, deadline_s: float) -> None:
        if self._keeper is None or self._keeper.poll() is not None:
            self.close()
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self._keeper = subprocess.Popen(self._command, text=True, bufsize=1, start_new_session=True, **pipes)
        seconds = {"unlock": message.seconds, "release": 0, "test": TEST_PULSE_S}.get(message.event, _ALERT_PULSE_S)
        print(deadline_s, seconds and time.monotonic() + seconds, file=self._keeper.stdin, flush=True)
        answer = self._keeper.stdout.readline() if self._keeper.stdout else ""
        if answer != "\n":
            raise KioskError(answer.strip() or "the program that holds the relay has stopped")

    def close(self) -> None:
        if self._keeper:
            with suppress(OSError, ValueError, subprocess.TimeoutExpired):
                self._keeper.communicate(timeout=_ANSWER_WITHIN_S)


class Mqtt:
    """A new connection for each message, so that none waits in a client for a broker to come back."""

    def __init__(self, output: Output) -> None:
        self._output = output

    def send(self, message: Message, deadline_s: float) -> None:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        output, url = self._output, urlsplit(self._output.target)
        client, answers = Client(CallbackAPIVersion.VERSION2, clean_session=True), []
        client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
        client.connect_timeout = _left_s(deadline_s)
        if url.scheme == "mqtts":
            client.tls_set_context(_tls(output.ca))
        if url.username:
            client.username_pw_set(unquote(url.username), output.secret)
        try:
            client.connect(url.hostname or "", url.port or (8883 if url.scheme == "mqtts" else 1883), keepalive=5)
            while not answers:
                if client.loop(min(_left_s(deadline_s), 0.2)) and not answers:
                    raise KioskError("the broker closed the connection")
            if answers[0].is_failure:
                raise KioskError(f"the broker refused: {str(answers[0]).lower()}")
            _left_s(deadline_s)
            base = url.path.strip("/") or "kiosk"
            topic = f"{base}/{message.door}/{'alert' if output.takes_alerts else 'unlock'}"
            # At quality of service 0 a broker keeps nothing for a subscriber that is away.
            sent = [client.publish(topic, message.as_json(), qos=int(output.takes_alerts), retain=False)]
            sent.append(client.publish(*self._discovery(message, topic), qos=1, retain=True))
            while not all(info.is_published() for info in sent):
                if client.loop(0.2) or time.monotonic() > deadline_s + _ANSWER_WITHIN_S:
                    raise KioskError("the broker did not answer")
            client.disconnect()
        finally:
            if connection := client.socket():
                connection.close()

    def close(self) -> None:
        pass

    def _discovery(self, message: Message, topic: str) -> tuple[str, str]:
        """An event entity for Home Assistant."""
        alerts, device = (
            self._output.takes_alerts,
            f"kiosk_{hmac.new(b'', topic.rpartition('/')[0].encode(), 'sha256').hexdigest()[:12]}",
        )
        entity = f"{device}_{'alert' if alerts else 'unlock'}"
        config = {
            "name": "Alert" if alerts else "Unlock",
            "unique_id": entity,
            "state_topic": topic,
            "event_types": [*(Alert if alerts else ["unlock"]), "test"],
            "device": {"identifiers": [device], "name": message.door_name, "model": "Kiosk"},
        }
        return f"homeassistant/event/{entity}/config", json.dumps(config)


class Webhook:
    def __init__(self, output: Output) -> None:
        self._output = output

    def send(self, message: Message, deadline_s: float) -> None:
        import httpx

        output, body = self._output, message.as_json().encode()

        def in_time() -> Iterator[bytes]:
            """Asked for once the connection stands, however long that took."""
            _left_s(deadline_s)
            yield body

        headers = {
            "Content-Type": "application/json",
            "Content-Length": str(len(body)),
            "X-Kiosk-Signature": f"sha256={hmac.new(output.secret.encode(), body, 'sha256').hexdigest()}",
        }
        timeout = httpx.Timeout(_ANSWER_WITHIN_S, connect=_left_s(deadline_s))
        with (
            httpx.Client(verify=_tls(output.ca), timeout=timeout, trust_env=False) as client,
            client.stream("POST", output.target, content=in_time(), headers=headers) as response,
        ):
            if not response.is_success:
                raise KioskError(f"the server answered {response.status_code} {response.reason_phrase}")

    def close(self) -> None:
        pass


class Command:
    """No shell reads it, and nothing about the event is put into its arguments."""

    def __init__(self, output: Output) -> None:
        self._arguments = shlex.split(output.target)

    def send(self, message: Message, deadline_s: float) -> None:
        _left_s(deadline_s)
        inherited = {name: value for name, value in os.environ.items() if "PASS" not in name}
        told = {"KIOSK_EVENT": message.event, "KIOSK_SECONDS": f"{message.seconds:g}"}
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        try:
            done = subprocess.run(
                self._arguments,
                input=message.as_json().encode(),
                env=inherited | told,
                timeout=min(message.seconds, 60) + _ANSWER_WITHIN_S,
                **quiet,
            )
        except subprocess.TimeoutExpired as error:
            raise KioskError("the command did not end in time, and was stopped") from error
        if done.returncode:
            raise KioskError(f"the command ended with status {done.returncode}")

    def close(self) -> None:
        pass
