"""Everything that is measured on one frame, for each face in it."""

import itertools
from collections import deque
from dataclasses import dataclass, field

import cv2

from kiosk.domain.signals import Array, Frame
from kiosk.features import appearance
from kiosk.features.articulation import motion_patch, unexplained_change
from kiosk.features.geometry import Face
from kiosk.features.mesh import FaceMesh
from kiosk.models.networks import FACE_INPUT_PX, Networks

_PORTRAIT_EVERY_S = 0.19
_TRACK_SURVIVES_S = 0.5
_TRACK_REACH = 1.0  # eye distances that a face may move between two sightings


@dataclass(frozen=True)
class Portrait:
    """What the face experts need, taken a few times a second."""

    dct: Array
    texture: Array
    embedding: Array | None


@dataclass(frozen=True)
class FaceView:
    t_s: float
    track: int  # the same for as long as this face stays in view
    lip_centre: complex  # picture pixels, x + iy
    lip_corners: tuple[complex, ...]
    eye_distance_px: float
    brightness: float
    sharpness: float
    mouth_shape: Array
    mouth_change: float  # since two frames ago, in hundredths of the face's brightness
    nose_change: float
    lip_dct: Array
    portrait: Portrait | None


@dataclass(frozen=True)
class Sight:
    t_s: float
    brightness: float
    faces: tuple[FaceView, ...]


@dataclass
class _Track:
    number: int
    centre: complex
    seen_s: float
    portrait_s: float = float("-inf")
    patches: deque[tuple[Array, Array]] = field(default_factory=lambda: deque(maxlen=3))


class Vision:
    """Keeps state from frame to frame, so one thread feeds it one stream."""

    def __init__(self, networks: Networks | None) -> None:
        self._mesh = FaceMesh()
        self._networks = networks
        self._tracks: list[_Track] = []
        self._numbers = itertools.count()

    def forget(self) -> None:
        self._mesh.forget()
        self._tracks = []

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
        lips, whole = lip_crop.cut(grey), face.face_crop().cut(grey)
        brightness = float(whole.mean())
        track.patches.append((motion_patch(lips), motion_patch(face.nose_crop().cut(grey))))
        mouth_change, nose_change = (
            100 * unexplained_change(before, after) / (brightness + 1)
            for before, after in zip(track.patches[0], track.patches[-1], strict=True)
        )
        portrait = None
        if portraits and frame.t_s - track.portrait_s >= _PORTRAIT_EVERY_S:
            track.portrait_s = frame.t_s
            portrait = Portrait(
                appearance.zigzag_dct(whole, appearance.FACE_COEFFICIENTS),
                appearance.texture(whole),
                self._embedding(frame, face),
            )
        return FaceView(
            t_s=frame.t_s,
            track=track.number,
            lip_centre=face.lip_centre,
            lip_corners=lip_crop.corners,
            eye_distance_px=face.eye_distance_px,
            brightness=brightness,
            sharpness=appearance.sharpness(whole),
            mouth_shape=face.mouth_shape,
            mouth_change=mouth_change,
            nose_change=nose_change,
            lip_dct=appearance.zigzag_dct(lips, appearance.LIP_COEFFICIENTS),
            portrait=portrait,
        )

    def _embedding(self, frame: Frame, face: Face) -> Array | None:
        if self._networks is None:
            return None
        return self._networks.embed_face(face.network_crop(FACE_INPUT_PX).cut(frame.image))
