"""Each reason in plain words: what happened, for the operator, and what to do, for the person."""

from collections.abc import Mapping

from kiosk.domain.decision import Reason

EXPLANATIONS = {
    Reason.MATCH: "Face and voice both matched",
    Reason.PIN: "The member number and PIN were right",
    Reason.MATCH_AND_PIN: "Face, voice and PIN all matched",
    Reason.PIN_NEEDED: "Face and voice matched, and this door wants the PIN as well",
    Reason.BIOMETRICS_NEEDED: "The PIN was right, and this door wants face and voice as well",
    Reason.SUSPENDED: "The member is suspended",
    Reason.NOT_YET: "The membership has not started",
    Reason.EXPIRED: "The membership has expired",
    Reason.NOT_THIS_DOOR: "None of the member's groups may use this door",
    Reason.OUTSIDE_HOURS: "It is outside the hours of the member's groups",
    Reason.PAUSED: "Biometrics were paused after five denials in a row",
    Reason.LOCKED_DOWN: "The door is locked down",
    Reason.DESK: "This machine is a desk, which never unlocks",
    Reason.REVOKED: "This door has been revoked",
    Reason.CUT_OFF_TOO_LONG: "The door has been cut off from the site's database for too long",
    Reason.MEMBER_PAUSED: "Face and voice matched, but this member's are paused after too many failed attempts",
    Reason.KEYPAD_PAUSED: "PINs were paused at this door after ten wrong ones",
    Reason.DAMAGED_RECORD: "A stored record that the door needs is damaged",
    Reason.WRONG_CLOCK: "The door's clock is in doubt, and the member's rights depend on the time",
    Reason.LOCK_FAILED: "The member may come in, but the lock did not take the unlock",
    Reason.NO_MATCH: "Nobody enrolled matched",
    Reason.UNVERIFIED: "Someone was named, but the evidence was too weak to be sure",
    Reason.FACE_DISAGREES: "The face did not support the person named",
    Reason.VOICE_DISAGREES: "The voice did not support the person named",
    Reason.CONTRADICTION: "A member's face came with a voice that is clearly not theirs",
    Reason.FACE_CHANGED: "The face changed to another during the speech",
    Reason.OTHER_READER: "The face or voice that read the digits did not support the person named",
    Reason.WRONG_DIGITS: "The digits said were not the ones shown",
    Reason.NO_DIGITS: "Face and voice matched, but this person must finish enrolling: they have no digits",
    Reason.WRONG_PIN: "The member number or PIN was wrong",
    Reason.PIN_PAUSED: "This member's PIN is paused after too many wrong guesses",
    Reason.NO_FACE: "No face was in view",
    Reason.TOO_DARK: "It was too dark",
    Reason.TOO_FAR: "The face was too far away",
    Reason.FACE_LOST: "The face was out of view for much of the speech",
    Reason.NO_SPEECH: "No speech was heard",
    Reason.TOO_QUIET: "The speech was too quiet",
    Reason.TOO_LOUD: "The speech was so loud that it distorted",
    Reason.TOO_NOISY: "The room was too noisy",
    Reason.TOO_SHORT: "The speech was too short",
    Reason.CUT_OFF: "The speech was cut off",
    Reason.STILL_LIPS: "The lips did not move during the speech",
    Reason.COVERED: "The mouth was covered",
    Reason.MONOTONE: "The sound was too even to be words",
    Reason.NOBODY_ENROLLED: "Nobody is enrolled",
    Reason.NO_EXPERT: "No expert of the rule in the settings could answer",
    Reason.NETWORKS_MISSING: "The person named was enrolled with the networks, whose files are missing",
    Reason.DEVICE: "The camera or microphone failed",
    Reason.MUTED: "The microphone is muted, or this program may not use it",
    Reason.ABANDONED: "The attempt was given up after its digits were shown",
    Reason.TIMEOUT: "The attempt ran out of time",
    Reason.ERROR: "An error stopped the attempt",
}

# Only for reasons that say nothing of who matched, or how nearly.
ADVICE = {
    Reason.NO_FACE: "Look at the camera",
    Reason.TOO_DARK: "Step into the light",
    Reason.TOO_FAR: "Come closer",
    Reason.FACE_LOST: "Keep your face in the picture",
    Reason.NO_SPEECH: "Speak out loud",
    Reason.TOO_QUIET: "Speak up",
    Reason.TOO_LOUD: "Speak more softly",
    Reason.TOO_NOISY: "Speak up, or wait for a quieter moment",
    Reason.TOO_SHORT: "Say all of it",
    Reason.CUT_OFF: "Wait for the prompt, speak, then stop",
    Reason.STILL_LIPS: "Face the camera and speak clearly",
    Reason.COVERED: "Lower your mask, or use your PIN",
    Reason.MONOTONE: "Say the words clearly",
    Reason.NOBODY_ENROLLED: "Ask the operator to enrol you",
    Reason.DEVICE: "Use your PIN, and tell the operator",
    Reason.MUTED: "Use your PIN, and tell the operator",
    Reason.TIMEOUT: "Try again",
    Reason.ERROR: "Try again, and tell the operator",
}

_PLAIN_NAMES = {
    "A": "Phrase (A)",
    "L": "Lips (L)",
    "F": "Eigenfaces (F)",
    "ALms": "Phrase, lips (ALms)",
    "M0": "Phrase, face, lips (M0)",
    "M1": "Phrase, face (M1)",
    "M2": "Face, lips (M2)",
    "B0": "Texture, voice (B0)",
    "N0": "Both networks (N0)",
    "time-varying": "Voice and lips in time",
    "face-texture": "Face texture",
    "face-pattern": "Face pattern",
    "lip-sync": "Lip sync",
    "voice-gmm": "Voice model",
    "gmm-a": "Voice stream",
    "face-net": "Face network",
    "voice-net": "Voice network",
}


def plain_name(classifier: str) -> str:
    return _PLAIN_NAMES.get(classifier, classifier)


def who(number: int | None, names: Mapping[int, str]) -> str:
    return "" if number is None else names.get(number, f"Removed member {number}")
