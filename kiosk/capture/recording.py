"""A local media file as frames and sound, timed from its start."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from kiosk.capture.conversion import Pacer, Resampler, working_size
from kiosk.domain.errors import RecordingError, file_problem
from kiosk.domain.signals import SAMPLE_RATE, VIDEO_FPS, Frame, Sound

LONGEST_S = 120
LARGEST_BYTES = 2_000_000_000
LARGEST_SIDE_PX = 8192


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
            for picture in container.decode(stream):
                untimed = picture.pts is None
                t_s = t_s + 1 / VIDEO_FPS if untimed else picture.time - _start_s(container)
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
            if not container.streams.audio:
                return
            stream = container.streams.audio[0]
            to_floats = av.AudioResampler("fltp")
            resampler: Resampler | None = None
            t_s = 0.0
            for coded in container.decode(stream):
                if resampler is None:
                    resampler = Resampler(coded.sample_rate)
                    t_s = 0.0 if coded.time is None else coded.time - _start_s(container)
                for block in to_floats.resample(coded):
                    samples = resampler.convert(block.to_ndarray().T)
                    yield Sound(t_s, samples)
                    t_s += len(samples) / SAMPLE_RATE
                    self._check_length(t_s)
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
            promised_s = max(
                (container.duration or 0) / av.time_base - _start_s(container),
                counted_s * (container.format.name == "avi"),
            )
            if film and end_s < min(0.9 * promised_s, promised_s - 0.4):
                raise self._refusal(f"cut off: it ends after {end_s:.1f} of its {promised_s:.1f} s")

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
                if not (container.streams.video or container.streams.audio):
                    raise self._refusal("it holds neither picture nor sound")
                self._check_length((container.duration or 0) / av.time_base)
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


def _film(container: InputContainer) -> VideoStream | None:
    """An album's cover is no film."""
    return next(
        (stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic), None
    )


def _start_s(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base
