"""Classifiers by name: the catalogue's experts, and the fusion rules over them."""

from kiosk.experts.catalogue import CATALOGUE, EXPERTS
from kiosk.fusion.rule_parser import Rule, read_rule

FACE_AND_VOICE = "face-and-voice"  # the classifier of the door's own cascade that alone can accept
_PLAIN_NAMES = {
    FACE_AND_VOICE: "Face and voice",
    "M0": "Phrase, face, lips (M0)",
    "M1": "Phrase, face (M1)",
    "M2": "Face, lips (M2)",
    "B0": "Texture, voice (B0)",
    "N0": "Both networks (N0)",
} | {name: entry.plain_name for name, entry in CATALOGUE.items()}


def parse_rule(text: str) -> Rule:
    """The rule that `text` writes, which may name any expert of the catalogue."""
    return read_rule(text, tuple(EXPERTS))


def plain_name(classifier: str) -> str:
    """What the screens call an expert or a rule."""
    return _PLAIN_NAMES.get(classifier, classifier)
