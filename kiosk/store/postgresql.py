"""Connections to PostgreSQL on which no wait lasts for good.

A frozen server's system still acknowledges every packet, so neither TCP's timeouts nor the server's own ever fire.
"""

import time
from collections.abc import Generator
from typing import Any

import psycopg
from sqlalchemy import URL, Engine, create_engine, event

# A door must soon know that it is cut off, and one that dies while it writes must not hold up the rest.
_OPTIONS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 3000,
    "keepalives_idle": 2,
    "keepalives_interval": 1,
    "options": "-c lock_timeout=10s -c idle_in_transaction_session_timeout=20s",
}
_PROBE_AFTER_S = 2  # of silence; also how long the probe waits
_LONGEST_SILENCE_S = 60  # from a server that answers the probes


def shared_engine(url: URL) -> Engine:
    """The engine for a shared site's database. It does not connect until it is first used."""
    engine = create_engine(url, connect_args=_OPTIONS, pool_pre_ping=True, pool_size=2, pool_timeout=10)
    event.listen(engine, "do_connect", _connect)
    return engine


class _BoundedConnection(psycopg.Connection[Any]):
    """While an answer is late, a second connection tells a slow query from a frozen server."""

    parameters: dict[str, Any]

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        """Every exchange with the server passes through here."""
        return super().wait(self._bounded(gen), *args, **kwargs)

    def _bounded(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes an exchange ten times a second, and tells it whether the socket is ready."""
        heard_s = probed_s = time.monotonic()
        try:
            awaited = next(exchange)
            while True:
                ready = yield awaited
                if ready:
                    heard_s = probed_s = time.monotonic()
                elif time.monotonic() - probed_s > _PROBE_AFTER_S:
                    if time.monotonic() - heard_s > _LONGEST_SILENCE_S or self._is_server_frozen():
                        self.close()
                        raise psycopg.OperationalError("it has stopped answering")
                    probed_s = time.monotonic()
                awaited = exchange.send(ready)
        except StopIteration as finished:
            return finished.value

    def _is_server_frozen(self) -> bool:
        parameters: dict[str, Any] = {**self.parameters, "connect_timeout": _PROBE_AFTER_S}
        try:
            psycopg.connect(**parameters).close()
        except psycopg.OperationalError as error:  # a refusal, as for too many connections, is an answer too
            return isinstance(error, psycopg.errors.ConnectionTimeout)
        return False


def _connect(_dialect: object, _record: object, _args: object, parameters: dict[str, Any]) -> _BoundedConnection:
    connection = _BoundedConnection.connect(**parameters)
    connection.parameters = parameters
    return connection
