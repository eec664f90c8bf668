"""A local media file as frames and sound, timed from its start."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from kiosk.capture.conversion import Pacer, Resampler, working_size
from kiosk.domain.errors import RecordingError
from kiosk.domain.signals import VIDEO_FPS, Array, Frame, Sound
from kiosk.text.messages import file_problem

LONGEST_S = 120
LARGEST_BYTES = 2_000_000_000
LARGEST_SIDE_PX = 8192
_GAP_S = 0.1  # a longer one would put the sound out of time with the lips
_MOST_REORDERED = 16  # pictures that an encoder may store out of their order


@dataclass(frozen=True)
class Recording:
    """Each stream is decoded as it is read; one that the file lacks is empty."""

    path: Path

    def frames(self) -> Iterator[Frame]:
        with self._opened() as container:
            if (stream := _film(container)) is None:
                return
            stream.thread_type = "AUTO"
            pacer = Pacer()
            t_s = -1 / VIDEO_FPS
            for picture, stamp_s in _with_rising_times(container.decode(stream)):
                t_s = t_s + 1 / VIDEO_FPS if stamp_s is None else stamp_s - _start_s(container)
                self._check_length(t_s)
                if pacer.admits(t_s):
                    self._check_size(picture.width, picture.height)
                    width, height = working_size(
                        round(picture.width * (stream.sample_aspect_ratio or 1)), picture.height
                    )
                    small = picture.reformat(width, height, "bgr24", interpolation="AREA")
                    upright = np.rot90(small.to_ndarray(), round(picture.rotation / 90))
                    yield Frame(t_s, np.ascontiguousarray(upright))

    def sounds(self) -> Iterator[Sound]:
        with self._opened() as container:
            resampler: Resampler | None = None
            for start_s, rate, block in self._unbroken(container):
                if resampler is None:
                    resampler, t_s = Resampler(rate), start_s
                yield (sound := Sound(t_s, resampler.convert(block)))
                t_s = sound.end_s
            if resampler is not None:
                yield Sound(t_s, resampler.convert(np.zeros((0, 1), np.float32), last=True))

    def whole_sound(self) -> Sound | None:
        blocks = list(self.sounds())
        return Sound(blocks[0].t_s, np.concatenate([block.samples for block in blocks])) if blocks else None

    def check(self) -> None:
        """Raise what can be found without decoding. Some containers give no length, and a cut-off one still its old."""
        with self._opened() as container:
            end_s = 0.0
            for packet in container.demux():
                if packet.pts is not None or packet.dts is not None:
                    ticks = max(packet.pts or 0, packet.dts or 0) + (packet.duration or 0)
                    end_s = max(end_s, float(ticks * packet.time_base) - _start_s(container))
                    self._check_length(end_s)
            film = _film(container)
            counted_s = float(film.frames / film.average_rate) if film and film.average_rate else 0
            promised_s = max(_duration_s(container), counted_s * (container.format.name == "avi"))
            if film and end_s < min(0.9 * promised_s, promised_s - 0.4):
                raise self._refusal(f"cut off: it ends after {end_s:.1f} of its {promised_s:.1f} s")

    def _unbroken(self, container: InputContainer) -> Iterator[tuple[float, int, Array]]:
        """The default track's (n, channels) blocks, each after its time and rate. Gaps are filled with silence."""
        if not isinstance(stream := container.streams.best("audio"), AudioStream):
            return
        to_floats, due_s = av.AudioResampler("fltp"), None
        for coded in container.decode(stream):
            rate, at_s = coded.sample_rate, (due_s or 0.0) if coded.time is None else coded.time - _start_s(container)
            due_s = at_s if due_s is None else due_s
            self._check_length(max(at_s, due_s))
            while at_s - due_s > _GAP_S:
                yield due_s, rate, np.zeros((count := round(min(at_s - due_s, 1) * rate) or 1, 1), np.float32)
                due_s += count / rate
            for block in to_floats.resample(coded):
                yield due_s, rate, block.to_ndarray().T
                due_s += block.samples / rate

    @contextmanager
    def _opened(self) -> Iterator[InputContainer]:
        try:
            size = self.path.stat().st_size
            if not self.path.is_file():
                raise self._refusal("not a file")
            if size == 0:
                raise self._refusal("the file is empty")
            if size > LARGEST_BYTES:
                raise self._refusal(f"larger than the limit of {LARGEST_BYTES / 1e9:g} GB")
            # FFmpeg gets the bytes and no protocol, so a playlist cannot open another file or address.
            with (
                self.path.open("rb") as file,
                av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as container,
            ):
                # FFmpeg's `tty` would film a text file.
                if container.format.name == "tty" or not (container.streams.video or container.streams.audio):
                    raise self._refusal("it holds neither picture nor sound")
                self._check_length(_duration_s(container))
                if film := _film(container):
                    self._check_size(film.width, film.height)
                yield container
        except (av.FFmpegError, ValueError) as error:
            raise self._refusal("not a recording that can be decoded, or a damaged one") from error
        except OSError as error:
            raise RecordingError(file_problem(error, self.path)) from error

    def _check_length(self, length_s: float) -> None:
        if length_s > LONGEST_S:
            raise self._refusal(f"longer than the limit of {LONGEST_S} s")

    def _check_size(self, width: int, height: int) -> None:
        if max(width, height) > LARGEST_SIDE_PX:
            raise self._refusal(f"its pictures are larger than the limit of {LARGEST_SIDE_PX} pixels a side")

    def _refusal(self, cause: str) -> RecordingError:
        return RecordingError(f"{self.path}: {cause}")


def _with_rising_times(pictures: Iterable[VideoFrame]) -> Iterator[tuple[VideoFrame, float | None]]:
    """Each picture with its time in seconds, or None if it has none.

    A decoder gives pictures in the order in which they are shown. But a container such as AVI times them in the order
    in which they are stored, which differs where there are B-frames. So each takes the earliest of the nearby times.
    """
    waiting: deque[VideoFrame] = deque()
    times_s: list[float] = []

    def earliest() -> tuple[VideoFrame, float | None]:
        picture = waiting.popleft()
        return picture, None if picture.pts is None else heapq.heappop(times_s)

    for picture in pictures:
        waiting.append(picture)
        if picture.pts is not None:
            heapq.heappush(times_s, picture.time)
        if len(waiting) > _MOST_REORDERED:
            yield earliest()
    while waiting:
        yield earliest()


def _film(container: InputContainer) -> VideoStream | None:
    """The container's video, if it has any. An audio file's cover art does not count."""
    return next(
        (stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic), None
    )


def _start_s(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def _duration_s(container: InputContainer) -> float:
    """The container's stated length. Matroska counts it from time 0, and other formats from their first timestamp."""
    stated_s = (container.duration or 0) / av.time_base
    return stated_s - _start_s(container) if "matroska" in container.format.name else stated_s
