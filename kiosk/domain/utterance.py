"""What is kept of one person speaking once: features, never the picture or the sound."""

from dataclasses import dataclass

from kiosk.domain.signals import Array


@dataclass(frozen=True)
class Utterance:
    """Features of the stretch from the first word to the last. A missing modality has no rows."""

    mel: Array  # (T, 26) log band energies at 100 fps
    voiced: Array  # (T,) frames that hold speech
    lips: Array  # (V, 60) lip DCT at the video's rate
    lip_t_s: Array  # (V,) from the first row of `mel`
    face_dct: Array  # (K, 255) low spatial frequencies of the aligned face
    face_texture: Array  # (K, 2478) counts of local binary patterns
    face_embeddings: Array  # (K, 256), or no rows without the networks
    voice_embeddings: Array  # (W, 192), or no rows without the networks


@dataclass(frozen=True)
class Quality:
    """Signal measurements over the speech. A missing modality measures zero."""

    scene_brightness: float  # 0 to 255
    brightness: float  # of the face, 0 to 255
    eye_distance_px: float
    sharpness: float
    face_share: float  # of the speech during which the speaker's face was tracked
    lip_motion: float  # change at the mouth over change at the nose, while there is speech
    speech_s: float
    speech_dbfs: float
    snr_db: float
    cut_off: bool


@dataclass(frozen=True)
class Observation:
    utterance: Utterance
    quality: Quality
    start_s: float  # of the utterance, on the source's clock
