"""Real servers on loopback, and a pseudo-terminal, as fixtures."""

import getpass
import os
import secrets
import select
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import tty
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psycopg
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from kiosk.domain.access import Role
from kiosk.domain.settings import Settings
from kiosk.store.sharing import join_site, move_site, parse_url
from kiosk.store.site import Site

PASSPHRASE = "seven doors and a desk"


def until(condition, patience_s=30):
    deadline_s = time.monotonic() + patience_s
    while not (found := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """Self-signed for 127.0.0.1, so it is its own authority; and its key."""
    files = [tmp_path_factory.mktemp("tls") / name for name in ("server.crt", "server.key")]
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [
        "openssl",
        "req",
        "-x509",
        "-nodes",
        "-newkey",
        "rsa:2048",
        *subject,
        "-out",
        files[0],
        "-keyout",
        files[1],
    ]
    subprocess.run(command, check=True, capture_output=True)
    return files


class Postgres:
    """It takes TLS connections alone."""

    def __init__(self, programs, folder, certificate):
        self._programs, self._data, self.port, self._authority = programs, folder / "data", free_port(), certificate[0]
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        for path in (folder, *(Path(shutil.copy(file, folder)) for file in certificate)):
            path.chmod(0o700)
            if self._user:
                shutil.chown(path, self._user)
        self._run("initdb", "--username=admin", "--no-sync", "--encoding=UTF8", "--locale=C")
        rules = "hostssl all admin 127.0.0.1/32 trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
        (self._data / "pg_hba.conf").write_text(rules)
        with (self._data / "postgresql.conf").open("a") as settings:
            settings.write(
                f"port={self.port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''\nssl=on\nfsync=off\n"
                f"ssl_cert_file='{folder}/server.crt'\nssl_key_file='{folder}/server.key'\n"
            )
        self.start()

    def start(self):
        self._run("pg_ctl", "start", "--wait", f"--log={self._data}/log")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def sql(self, database, statement):
        with psycopg.connect(
            host="127.0.0.1", port=self.port, user="admin", dbname=database, autocommit=True
        ) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        """Its address, for an owner who may create roles and is no superuser."""
        name = f"site_{secrets.token_hex(4)}"
        self.sql("postgres", f"CREATE ROLE {name} LOGIN CREATEROLE PASSWORD 'owner'")
        self.sql("postgres", f"CREATE DATABASE {name} OWNER {name}")
        return f"postgresql://{name}:owner@127.0.0.1:{self.port}/{name}?sslrootcert={self._authority}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._data, *arguments]
        subprocess.run(command, user=self._user, cwd=self._data.parent, check=True, capture_output=True)


@pytest.fixture(scope="session")
def postgres(certificate):
    if not (versions := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        pytest.skip("needs PostgreSQL")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(versions[-1].parent, Path(folder), certificate)
        yield server
        server.stop()


@pytest.fixture
def address(site, postgres):
    """Of the database that `site` has been moved to."""
    found = postgres.new_database()
    move_site(site.store, parse_url(found), PASSPHRASE, "test")
    return found


@pytest.fixture
def join(address, tmp_path):
    joined = []

    def another_door(name, role="door"):
        joined.append(Site(Settings(home=tmp_path / name)))
        join_site(joined[-1].store, parse_url(address), PASSPHRASE, name, Role(role), "test", for_everyone=True)
        return joined[-1]

    yield another_door
    for site in joined:
        site.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def either(request, site):
    """`site`, on each engine."""
    if request.param == "postgresql":
        request.getfixturevalue("address")
    return site


class Broker:
    def __init__(self, program, folder, certificate):
        self.port, self._authority, self._clients = free_port(), certificate[0], []
        subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "passwords", "door", "sesame"], check=True)
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\npassword_file {folder}/passwords\n"
            f"certfile {certificate[0]}\nkeyfile {certificate[1]}\n"
        )
        self.url, self._command = (
            f"mqtts://door@127.0.0.1:{self.port}/office",
            [program, "-c", folder / "mosquitto.conf"],
        )
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stderr=subprocess.PIPE, text=True)
        assert any("running" in line for line in self.process.stderr)

    def stop(self):
        for client in self._clients:
            client.disconnect()
            client.loop_stop()
        self._clients = []
        self.process.terminate()
        self.process.communicate()

    def listen(self, name=""):
        """The messages so far, and the client. One with a name has a session that the broker keeps for it."""
        client, heard, ready = Client(CallbackAPIVersion.VERSION2, name, clean_session=not name), [], threading.Event()
        client.tls_set(str(self._authority))
        client.username_pw_set("door", "sesame")
        client.on_message = lambda _client, _data, message: heard.append(message)
        client.on_subscribe = lambda *_: ready.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        self._clients.append(client)
        assert ready.wait(30)
        return heard, client


@pytest.fixture
def broker(tmp_path, certificate):
    if not (program := shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("needs Mosquitto")
    server = Broker(program, tmp_path, certificate)
    yield server
    server.stop()


@pytest.fixture
def hook(certificate):
    """An HTTPS server that keeps the headers and body of each request. While `answering` is clear, it hangs."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.heard.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            server.answering.wait()
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    server, context = ThreadingHTTPServer(("127.0.0.1", 0), Handler), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url, server.heard, server.status = f"https://127.0.0.1:{server.server_port}/door", [], 204
    server.answering = threading.Event()
    server.answering.set()
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    yield server
    server.answering.set()
    server.shutdown()
    server.server_close()


class Board:
    """The far end of a serial relay."""

    def __init__(self):
        self.ends, self._heard = os.openpty(), b""
        tty.setraw(self.ends[1])
        self.port = os.ttyname(self.ends[1])

    def commands(self):
        while select.select(self.ends[:1], [], [], 0)[0]:
            self._heard += os.read(self.ends[0], 100)
        words = {bytes.fromhex("A00101A2"): "on", bytes.fromhex("A00100A1"): "off"}
        return [words[self._heard[at : at + 4]] for at in range(0, len(self._heard) - 3, 4)]


@pytest.fixture
def board():
    relay = Board()
    yield relay
    for end in relay.ends:
        os.close(end)
