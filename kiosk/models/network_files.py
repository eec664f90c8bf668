"""The files of the two networks: where they come from, and knowing them by their hashes."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from kiosk.domain.errors import KioskError

NETWORK_NAMES = "face-reidentification-retail-0095 campplus-zh-en"
_ZOO = (
    "https://storage.openvinotoolkit.org/repositories/open_model_zoo/2023.0/models_bin/1/"
    "face-reidentification-retail-0095/FP16"
)
_HUB = "https://huggingface.co/csukuangfj/speaker-embedding-models/resolve/0743f301363dec56491a490f6d6cbc9d67f9a3bf"
_PATIENCE_S = 30


@dataclass(frozen=True)
class Source:
    name: str
    address: str  # of the folder that it is published in
    sizes: dict[str, int]  # in bytes, by SHA-256

    @property
    def size(self) -> int:
        return max(self.sizes.values())


SOURCES = (
    Source(
        "face-reidentification-retail-0095.xml",
        _ZOO,
        {"ce53d2c9c08c0bd1c1660fb8a5b6d0e3e4ec19eb92f1036d2d83a85e83082dce": 350_427},
    ),
    Source(
        "face-reidentification-retail-0095.bin",
        _ZOO,
        {"241229ca3d206321868d46ce74a3c0b06c49cea58db7dc70b2e842ff287545d1": 2_213_628},
    ),
    Source(
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        _HUB,
        {  # two exports of one checkpoint
            "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2": 28_281_164,
            "5f7404552c8e2ee907be1aefa7df086433a155f9324b6d61c81a93f603b50921": 28_280_797,
        },
    ),
)


@dataclass(frozen=True)
class NetworkFiles:
    face_graph: Path
    face_weights: Path
    voice: Path


def download_mb() -> int:
    return round(sum(source.size for source in SOURCES) / 1e6)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_networks(folder: Path) -> NetworkFiles | None:
    """Both networks, whatever their files are called, or None."""
    graph, weights, voice = (_find(folder, source) for source in SOURCES)
    return NetworkFiles(graph, weights, voice) if graph and weights and voice else None


def installed_names(folder: Path) -> str:
    return NETWORK_NAMES if find_networks(folder) else ""


def missing(folder: Path) -> list[Source]:
    return [source for source in SOURCES if _find(folder, source) is None]


def copy_networks(origin: Path, folder: Path) -> None:
    """They are copied, so that the door does not depend on a memory stick."""
    if not origin.is_dir():
        raise KioskError(f"{origin}: not a folder")
    found = [(source, _find(origin, source)) for source in missing(folder)]
    if lacking := [source.name for source, path in found if path is None]:
        raise KioskError(f"{origin}: {lacking[0]} is not there, or is damaged")
    for source, path in found:
        if path:
            _install(source, [path.read_bytes()], folder, str(path))


def download_networks(folder: Path, mirror: str | None, progress: Callable[[int, int], object]) -> None:
    """Fetch what the folder lacks. `progress` gets the bytes so far and in all, and may raise to stop."""
    import httpx  # slow to import, and needed once

    wanted = missing(folder)
    done, total = 0, sum(source.size for source in wanted)

    def counted(blocks: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal done
        for block in blocks:
            done += len(block)
            progress(min(done, total), total)
            yield block

    for source in wanted:
        url = f"{(mirror or source.address).rstrip('/')}/{source.name}"
        try:
            with httpx.stream("GET", url, follow_redirects=True, timeout=_PATIENCE_S) as response:
                if not response.is_success:
                    raise KioskError(f"{url}: the server answered {response.status_code} {response.reason_phrase}")
                _install(source, counted(response.iter_bytes()), folder, url)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise KioskError(f"{url}: the download failed: {error or type(error).__name__}") from error


def _install(source: Source, blocks: Iterable[bytes], folder: Path, origin: str) -> None:
    """A file gets its name only when it is whole and right."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may be the site's folder, which is private
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, suffix=".part") as drafts:
        draft = Path(drafts) / source.name
        with draft.open("wb") as file:
            for block in blocks:
                file.write(block)
                if file.tell() > source.size:
                    break
        if sha256(draft) not in source.sizes:
            raise KioskError(f"{origin}: what came is not the published file (its SHA-256 differs), and was discarded")
        draft.replace(folder / source.name)


def _find(folder: Path, source: Source) -> Path | None:
    for path in sorted(folder.glob("*")):
        if path.is_file() and path.stat().st_size in source.sizes.values() and sha256(path) in source.sizes:
            return path
    return None
