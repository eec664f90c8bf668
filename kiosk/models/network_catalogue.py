"""One entry for each neural network: its identity and its published files."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class PublishedFile:
    """One file of a network. It is recognised by its hash, whatever it is called on disk."""

    name: str
    folder_url: str
    sizes: Mapping[str, int]  # the size in bytes of each accepted version, by its SHA-256

    @property
    def size(self) -> int:
        """The size in bytes of the largest accepted version."""
        return max(self.sizes.values())


@dataclass(frozen=True)
class Network:
    """A pretrained network.

    Its `identity` is one word, which is stored with every embedding, template and threshold that depends on the
    network. Weights that give other outputs need another identity.
    """

    identity: str
    files: tuple[PublishedFile, ...]

    def is_among(self, identities: str) -> bool:
        """Whether a stored list of identities, separated by spaces, names this network."""
        return self.identity in identities.split()


_OPEN_MODEL_ZOO = (
    "https://storage.openvinotoolkit.org/repositories/open_model_zoo/2023.0/models_bin/1/"
    "face-reidentification-retail-0095/FP16"
)
FACE_NETWORK = Network(
    "face-reidentification-retail-0095",
    (
        PublishedFile(
            "face-reidentification-retail-0095.xml",
            _OPEN_MODEL_ZOO,
            {"ce53d2c9c08c0bd1c1660fb8a5b6d0e3e4ec19eb92f1036d2d83a85e83082dce": 350_427},
        ),
        PublishedFile(
            "face-reidentification-retail-0095.bin",
            _OPEN_MODEL_ZOO,
            {"241229ca3d206321868d46ce74a3c0b06c49cea58db7dc70b2e842ff287545d1": 2_213_628},
        ),
    ),
)

VOICE_NETWORK = Network(
    "campplus-zh-en",
    (
        PublishedFile(
            "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
            "https://huggingface.co/csukuangfj/speaker-embedding-models/resolve/0743f301363dec56491a490f6d6cbc9d67f9a3bf",
            {  # two exports of one checkpoint
                "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2": 28_281_164,
                "5f7404552c8e2ee907be1aefa7df086433a155f9324b6d61c81a93f603b50921": 28_280_797,
            },
        ),
    ),
)

# Every network that is downloaded, copied and backed up.
ALL_NETWORKS = (FACE_NETWORK, VOICE_NETWORK)

# The networks that templates are made from, as a feature set and a member's record list them: face, then voice.
NETWORK_NAMES = f"{FACE_NETWORK.identity} {VOICE_NETWORK.identity}"
