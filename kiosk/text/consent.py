"""What a person agrees to before they enrol."""

CONSENT_TEXT = (
    "I agree that this site keeps measurements of my face, voice and lip motion, encrypted, in order to "
    "recognise me at its door, and that it logs my attempts to enter. No picture or sound is kept. "
    "I can ask the operator to remove me at any time."
)
