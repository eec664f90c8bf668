"""A microphone, through sounddevice."""

import math
import queue
import re
import threading
import time
from collections.abc import Iterator
from typing import Any

from kiosk.capture.conversion import Resampler
from kiosk.capture.permissions import permission_advice
from kiosk.capture.source import Drops
from kiosk.capture.speaker import PORTAUDIO
from kiosk.domain.errors import DeviceError
from kiosk.domain.signals import SAMPLE_RATE, Array, Sound

_BLOCK_S = 0.02
_DEVICE_BUFFER_S = 0.1
_QUEUED_BLOCKS = 250
_SILENT_FOR_S = 3
_CLOCK_CREEP = 1e-3  # far more than a sound card's clock drifts


def microphones() -> dict[int, str]:
    """Names by index, as PortAudio last listed them; without ALSA's card numbers, which change."""
    with PORTAUDIO:
        listed = _library().query_devices()
    return {d["index"]: _lasting_name(d["name"]) for d in listed if d["max_input_channels"]}


class Microphone:
    """`address` is an index or a part of a name; None for the system's default."""

    def __init__(self, address: str | None = None) -> None:
        self.address = address
        self.name: str | None = None  # once it has been opened; it is then found again under any index

    def sounds(self, stop: threading.Event, drops: Drops) -> Iterator[Sound]:
        blocks: queue.Queue[tuple[float, Array]] = queue.Queue(_QUEUED_BLOCKS)

        def on_block(block: Array, _frames: int, _times: Any, status: Any) -> None:
            if status.input_overflow:
                drops.count("sound")
            try:
                blocks.put_nowait((time.monotonic(), block.copy()))
            except queue.Full:
                drops.count("sound")

        stream = self._open(_library(), on_block)
        try:
            yield from self._timed(blocks, stream.samplerate, stop)
        finally:
            with PORTAUDIO:
                stream.close()

    def _open(self, sounddevice: Any, on_block: Any) -> Any:
        """At the device's own rate: few can do 16 kHz, and not all that claim to resample well."""
        # PortAudio lists devices only as it starts, so without this one that was plugged in stays unseen.
        with PORTAUDIO:
            sounddevice._terminate()
            sounddevice._initialize()
        try:
            found = sounddevice.query_devices(device := self._index(), "input")
        except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
            raise self._failure("was not found. Is it plugged in?") from error
        rate = found["default_samplerate"]
        try:
            stream = sounddevice.InputStream(
                device=device,
                samplerate=rate,
                channels=min(found["max_input_channels"], 2),
                blocksize=round(rate * _BLOCK_S),
                latency=_DEVICE_BUFFER_S,
                dtype="float32",
                callback=on_block,
            )
            stream.start()
        except sounddevice.PortAudioError as error:
            advice = permission_advice("Microphone")
            raise self._failure(f"cannot be opened. Another program may be using it. {advice}") from error
        self.name = _lasting_name(found["name"]) if self.address else None
        return stream

    def _index(self) -> int | None:
        """Windows lists a device once for each of its sound systems, so of several with one name the first serves."""
        known = microphones()
        if not self.address or (self.address.isdecimal() and self.name in (None, known.get(int(self.address)))):
            return int(self.address) if self.address else None
        wanted = _lasting_name(self.name or self.address).casefold()
        named = {index: name for index, name in known.items() if wanted in name.casefold()}
        named = {index: name for index, name in named.items() if wanted == name.casefold()} or named
        if len(set(named.values())) != 1:
            raise self._failure("matches several devices." if named else "was not found. Is it plugged in?")
        return min(named)

    def _timed(self, blocks: "queue.Queue[tuple[float, Array]]", rate: float, stop: threading.Event) -> Iterator[Sound]:
        """Blocks arrive late by varying amounts, never early: the earliest arrival fixes when the stream began."""
        resampler = Resampler(rate)
        began_s, heard_s, delivered = math.inf, 0.0, 0
        while not stop.is_set():
            try:
                arrived_s, block = blocks.get(timeout=_SILENT_FOR_S)
            except queue.Empty:
                raise self._failure("stopped sending sound. Was it unplugged?") from None
            heard_s += len(block) / rate
            implied_s = arrived_s - heard_s
            lost_sound = implied_s - began_s > 5 * _DEVICE_BUFFER_S
            began_s = implied_s if lost_sound else min(began_s + _CLOCK_CREEP * _BLOCK_S, implied_s)
            samples = resampler.convert(block)
            if len(samples):
                yield Sound(began_s + delivered / SAMPLE_RATE, samples)
                delivered += len(samples)

    def _failure(self, cause: str) -> DeviceError:
        return DeviceError(f"Microphone {self.address} {cause}" if self.address else f"The microphone {cause}")


def _lasting_name(name: str) -> str:
    return re.sub(r" \(hw:\d+,\d+\)$", "", name)


def _library() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise DeviceError("The sound library PortAudio is not installed (Debian: libportaudio2).") from error
    return sounddevice
