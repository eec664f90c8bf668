"""Each reason in plain words: what happened, for the operator, and what to do, for the person."""

from kiosk.domain.decision import Reason

EXPLANATIONS = {
    Reason.MATCH: "Face and voice both matched",
    Reason.PIN: "The member number and PIN were right",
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
    Reason.TOO_NOISY: "The room was too noisy",
    Reason.TOO_SHORT: "The speech was too short",
    Reason.CUT_OFF: "The speech was cut off",
    Reason.STILL_LIPS: "The lips did not move during the speech",
    Reason.NOBODY_ENROLLED: "Nobody is enrolled",
    Reason.NO_EXPERT: "No expert of the rule in the settings could answer",
    Reason.NETWORKS_MISSING: "The person named was enrolled with the networks, whose files are missing",
    Reason.DEVICE: "The camera or microphone failed",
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
    Reason.TOO_NOISY: "Speak up, or wait for a quieter moment",
    Reason.TOO_SHORT: "Say all of it",
    Reason.CUT_OFF: "Wait for the prompt, speak, then stop",
    Reason.STILL_LIPS: "Face the camera and speak clearly",
    Reason.NOBODY_ENROLLED: "Ask the operator to enrol you",
    Reason.DEVICE: "Use your PIN, and tell the operator",
    Reason.TIMEOUT: "Try again",
    Reason.ERROR: "Try again, and tell the operator",
}
