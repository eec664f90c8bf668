"""Finding, copying and downloading the networks' files. Every file is checked against its published hash."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from kiosk.domain.errors import KioskError
from kiosk.models.network_catalogue import (
    ALL_NETWORKS,
    FACE_NETWORK,
    NETWORK_NAMES,
    VOICE_NETWORK,
    Network,
    PublishedFile,
)

PUBLISHED_FILES = tuple(file for network in ALL_NETWORKS for file in network.files)
_TIMEOUT_S = 30
_CHUNK_BYTES = 64 * 1024


@dataclass(frozen=True)
class NetworkFiles:
    """Where the two networks that make embeddings are on this machine."""

    face_graph: Path
    face_weights: Path
    voice: Path


def download_mb() -> int:
    return round(sum(file.size for file in PUBLISHED_FILES) / 1e6)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_network(folder: Path, network: Network) -> list[Path] | None:
    """The network's files in the order of its entry, or None if any is absent or damaged."""
    paths = [path for file in network.files if (path := _find(folder, file))]
    return paths if len(paths) == len(network.files) else None


def find_networks(folder: Path) -> NetworkFiles | None:
    """The files of the face network and the voice network, or None unless both are whole."""
    face, voice = find_network(folder, FACE_NETWORK), find_network(folder, VOICE_NETWORK)
    return NetworkFiles(*face, *voice) if face and voice else None


def installed_names(folder: Path) -> str:
    """The identities that a member who enrolled now would be stored with; empty without the networks."""
    return NETWORK_NAMES if find_networks(folder) else ""


def installed_files(folder: Path) -> list[Path]:
    """The files of every network that is whole."""
    return [path for network in ALL_NETWORKS for path in find_network(folder, network) or ()]


def missing(folder: Path) -> list[PublishedFile]:
    return [file for file in PUBLISHED_FILES if _find(folder, file) is None]


def copy_networks(origin: Path, folder: Path) -> None:
    """Copy the files that `folder` lacks from `origin`, so that the door does not depend on a memory stick."""
    if not origin.is_dir():
        raise KioskError(f"{origin}: not a folder")
    copies = []
    for file in missing(folder):
        path = _find(origin, file)
        if path is None:
            raise KioskError(f"{origin}: {file.name} is not there, or is damaged")
        copies.append((file, path))
    for file, path in copies:
        with _installing(file, folder, str(path)) as draft:
            shutil.copyfile(path, draft)


def download_networks(folder: Path, mirror: str | None, progress: Callable[[int, int], object]) -> None:
    """Download the files that `folder` lacks. `progress` gets the bytes so far and in all, and may raise to cancel."""
    import pooch  # both are slow to import, and needed once
    import requests

    download = pooch.HTTPDownloader(chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_S)
    wanted = missing(folder)
    done, total = 0, sum(file.size for file in wanted)

    def count(size: int) -> None:
        nonlocal done
        done += size
        progress(done, total)

    for file in wanted:
        url = f"{(mirror or file.folder_url).rstrip('/')}/{file.name}"
        try:
            with _installing(file, folder, url) as draft, draft.open("wb") as output:
                download(url, _LimitedOutput(output, file.size, url, count), None)
        except (requests.RequestException, ValueError) as error:  # a malformed host name is a ValueError
            if isinstance(error, requests.HTTPError) and (answer := error.response) is not None:
                raise KioskError(f"{url}: the server answered {answer.status_code} {answer.reason}") from error
            raise KioskError(f"{url}: the download failed: {error}") from error


@dataclass(frozen=True)
class _LimitedOutput:
    """What pooch writes to. It reports each chunk's size, and stops a server that sends more than the file holds."""

    output: BinaryIO
    limit_bytes: int
    url: str
    count: Callable[[int], None]

    def write(self, chunk: bytes) -> None:
        if self.output.tell() + len(chunk) > self.limit_bytes:
            raise KioskError(f"{self.url}: what came is longer than the published file, and was discarded")
        self.output.write(chunk)
        self.count(len(chunk))

    def flush(self) -> None:
        self.output.flush()


@contextmanager
def _installing(file: PublishedFile, folder: Path, origin: str) -> Iterator[Path]:
    """Yield a temporary path to write to, and move it into `folder` only if its hash is a published one.

    The hash is checked here because pooch accepts one hash for a file, and a file may have several versions.
    """
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may be the site's folder, which is private
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, suffix=".part") as drafts:
        draft = Path(drafts) / file.name
        yield draft
        if sha256(draft) not in file.sizes:
            raise KioskError(f"{origin}: what came is not the published file (its SHA-256 differs), and was discarded")
        draft.replace(folder / file.name)


def _find(folder: Path, file: PublishedFile) -> Path | None:
    for path in sorted(folder.glob("*")):
        if path.is_file() and path.stat().st_size in file.sizes.values() and sha256(path) in file.sizes:
            return path
    return None
