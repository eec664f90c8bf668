"""Sending one message to a broker, a server or a command. Each raises if it fails, and sends nothing late."""

import hmac
import json
import os
import shlex
import ssl
import subprocess
import time
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Alert, Means, Message, Output

_ANSWER_WITHIN_S = 5


def _left_s(deadline_s: float) -> float:
    if (left_s := deadline_s - time.monotonic()) <= 0:
        raise KioskError("it took too long to reach, so nothing was sent")
    return left_s


@cache
def _tls(ca: str) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=ca or None)


def _publish(output: Output, message: Message, deadline_s: float) -> None:
    """A new connection for each message, so that none waits in a client for a broker to come back."""
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    url = urlsplit(output.target)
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
        sent.append(client.publish(*_discovery(output, message, topic), qos=1, retain=True))
        while not all(info.is_published() for info in sent):
            if client.loop(0.2) or time.monotonic() > deadline_s + _ANSWER_WITHIN_S:
                raise KioskError("the broker did not answer")
        client.disconnect()
    finally:
        if connection := client.socket():
            connection.close()


def _discovery(output: Output, message: Message, topic: str) -> tuple[str, str]:
    """The topic and the description of an event entity for Home Assistant."""
    alerts = output.takes_alerts
    device = f"kiosk_{hmac.new(b'', topic.rpartition('/')[0].encode(), 'sha256').hexdigest()[:12]}"
    entity = f"{device}_{'alert' if alerts else 'unlock'}"
    config = {
        "name": "Alert" if alerts else "Unlock",
        "unique_id": entity,
        "state_topic": topic,
        "event_types": [*(Alert if alerts else ["unlock"]), "test"],
        "device": {"identifiers": [device], "name": message.door_name, "model": "Kiosk"},
    }
    return f"homeassistant/event/{entity}/config", json.dumps(config)


def _post(output: Output, message: Message, deadline_s: float) -> None:
    import httpx

    body = message.as_json().encode()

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


def _run(output: Output, message: Message, deadline_s: float) -> None:
    """No shell reads it, and nothing about the event is put into its arguments."""
    _left_s(deadline_s)
    inherited = {name: value for name, value in os.environ.items() if "PASS" not in name}
    told = {"KIOSK_EVENT": message.event, "KIOSK_SECONDS": f"{message.seconds:g}"}
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        done = subprocess.run(
            shlex.split(output.target),
            input=message.as_json().encode(),
            env=inherited | told,
            timeout=min(message.seconds, 60) + _ANSWER_WITHIN_S,
            **quiet,
        )
    except subprocess.TimeoutExpired as error:
        raise KioskError("the command did not end in time, and was stopped") from error
    if done.returncode:
        raise KioskError(f"the command ended with status {done.returncode}")


SENDERS = {Means.MQTT: _publish, Means.WEBHOOK: _post, Means.COMMAND: _run}
