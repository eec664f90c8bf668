"""Everything that is measured on one frame, for each face in it."""

import itertools
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from kiosk.domain.signals import Array, Frame
from kiosk.features import appearance
from kiosk.features.articulation import motion_patch, unexplained_change
from kiosk.features.geometry import FACE_PART, NETWORK_PART, Face
from kiosk.features.lip_change import lower_face
from kiosk.features.mesh import FaceMesh
from kiosk.features.restoration import CLEAR_GRAIN, Exposure, grain
from kiosk.models.networks import Networks

_PORTRAIT_EVERY_S = 0.19
_TRACK_SURVIVES_S = 0.5
_TRACK_REACH = 1.0  # eye distances that a face may move between two sightings


@dataclass(frozen=True)
class Portrait:
    """What the face experts need, taken a few times a second."""

    dct: Array
    texture: Array
    embedding: Array | None
    crop: Array  # this frame alone, as the network takes it
    restored: bool  # the rest was measured on a mean of frames, or a brightened one
    sharpness: float
    grain: float
    turn: float
    covering: float

    @cached_property
    def reliability(self) -> float:
        """Its weight among a sample's portraits, 0 to 1, from its noise, blur, pose and occlusion. Set by hand."""
        clear = min(CLEAR_GRAIN / max(self.grain, 1e-3), 1) * np.interp(self.sharpness, [0.04, 0.11], [0.2, 1])
        facing = np.interp(self.turn, [0.15, 0.5], [1, 0.2]) * np.interp(self.covering, [0.15, 0.6], [1, 0.2])
        return float((clear * facing) ** 2)


@dataclass(frozen=True)
class FaceView:
    """The measurements of one face in one frame."""

    t_s: float
    track: int  # the same for as long as this face stays in view
    lip_centre: complex  # picture pixels, x + iy
    lip_corners: tuple[complex, ...]
    eye_distance_px: float
    off_centre: float  # in picture widths
    brightness: float
    sharpness: float
    grain: float
    mouth_shape: Array
    mouth_change: float  # since two frames ago, in hundredths of the face's brightness
    nose_change: float
    lower_face: Array  # (44, 36) a small picture for the check of lip motion, which is never stored
    lip_dct: Array
    portrait: Portrait | None


@dataclass(frozen=True)
class Sight:
    """The measurements of one frame: its brightness, and a view of each face in it."""

    t_s: float
    brightness: float
    faces: tuple[FaceView, ...]


@dataclass
class _Track:
    number: int
    centre: complex
    seen_s: float
    portrait_s: float = float("-inf")
    exposure: Exposure = field(default_factory=Exposure)
    patches: deque[tuple[Array, Array]] = field(default_factory=lambda: deque(maxlen=3))


class Vision:
    """Keeps state from frame to frame, so one thread feeds it one stream."""

    def __init__(self, networks: Networks | None, mesh: FaceMesh | None = None) -> None:
        self._mesh = mesh or FaceMesh()
        self._networks = networks
        self._tracks: list[_Track] = []
        self._numbers = itertools.count()

    def forget(self) -> None:
        self._mesh.forget()
        self._tracks = []

    def watch(self, frames: Iterable[Frame]) -> list[Sight]:
        """Process a whole recording, after forgetting every face that was seen before it."""
        self.forget()
        return [self.see(frame) for frame in frames]

    def see(self, frame: Frame, portraits: bool = True) -> Sight:
        """Without `portraits` faces are followed, but nothing is taken that could identify one."""
        grey = cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)
        free = [track for track in self._tracks if frame.t_s - track.seen_s <= _TRACK_SURVIVES_S]
        self._tracks = list(free)
        views: list[FaceView] = []
        for face in map(Face, self._mesh.landmarks(frame.image)):
            # The detector can report a face that the tracker already holds.
            if all(abs(face.lip_centre - view.lip_centre) > face.eye_distance_px / 2 for view in views):
                views.append(self._view(frame, grey, face, self._follow(face, free, frame.t_s), portraits))
        return Sight(frame.t_s, float(grey[::4, ::4].mean()), tuple(views))

    def _follow(self, face: Face, free: list[_Track], t_s: float) -> _Track:
        track = min(free, key=lambda track: abs(track.centre - face.centre), default=None)
        if track is not None and abs(track.centre - face.centre) <= _TRACK_REACH * face.eye_distance_px:
            free[:] = [other for other in free if other is not track]
            track.centre, track.seen_s = face.centre, t_s
        else:
            track = _Track(next(self._numbers), face.centre, t_s)
            self._tracks.append(track)
        return track

    def _view(self, frame: Frame, grey: Array, face: Face, track: _Track, portraits: bool) -> FaceView:
        lip_crop = face.lip_crop()
        lips, head = lip_crop.cut(grey), face.head_crop().cut(frame.image)
        whole = cv2.cvtColor(head[FACE_PART], cv2.COLOR_BGR2GRAY)
        brightness, noise = float(whole.mean()), grain(whole)
        track.patches.append((motion_patch(lips), motion_patch(face.nose_crop().cut(grey))))
        mouth_change, nose_change = (
            100 * unexplained_change(before, after) / (brightness + 1)
            for before, after in zip(track.patches[0], track.patches[-1], strict=True)
        )
        portrait = None
        if portraits:
            track.exposure.add(head, noise, brightness)
            if frame.t_s - track.portrait_s >= _PORTRAIT_EVERY_S:
                track.portrait_s, portrait = frame.t_s, self._portrait(head, face, track.exposure)
        else:
            track.exposure = Exposure()  # one person's take must leave nothing in the next one's
        return FaceView(
            t_s=frame.t_s,
            track=track.number,
            lip_centre=face.lip_centre,
            lip_corners=lip_crop.corners,
            eye_distance_px=face.eye_distance_px,
            off_centre=abs(face.lip_centre - complex(*grey.shape[::-1]) / 2) / grey.shape[1],
            brightness=brightness,
            sharpness=appearance.sharpness(whole),
            grain=noise,
            mouth_shape=face.mouth_shape,
            mouth_change=mouth_change,
            nose_change=nose_change,
            lower_face=lower_face(face.lower_face_crop().cut(grey)),
            lip_dct=appearance.zigzag_dct(lips, appearance.LIP_COEFFICIENTS),
            portrait=portrait,
        )

    def _portrait(self, head: Array, face: Face, exposure: Exposure) -> Portrait:
        clear = exposure.picture() if exposure.restores else head
        whole = cv2.cvtColor(clear[FACE_PART], cv2.COLOR_BGR2GRAY)
        return Portrait(
            dct=appearance.zigzag_dct(whole, appearance.FACE_COEFFICIENTS),
            texture=appearance.texture(whole),
            embedding=self._networks.embed_face(clear[NETWORK_PART]) if self._networks else None,
            crop=head[NETWORK_PART],
            restored=exposure.restores,
            sharpness=appearance.sharpness(whole),
            grain=exposure.grain,
            turn=face.turn,
            covering=appearance.covering(clear[FACE_PART]),
        )
