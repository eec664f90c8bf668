"""What a person agrees to before they enrol."""

CONSENT_TEXT = (
    "I agree that this site keeps measurements of my face, voice and lip motion, encrypted, in order to "
    "recognise me at its door, and that it logs my attempts to enter. No picture or sound is kept. "
    "I can ask the operator to remove me at any time."
)
# A consent of its own, which nobody needs to give in order to enrol.
LEARNING_CONSENT_TEXT = (
    "I also agree that this site adds new measurements of my face and voice when its door has surely recognised me, "
    "in order to recognise me better on later days. It adds at most one set a day, and keeps the latest five, "
    "encrypted. I can ask the operator to stop this and erase them at any time, and still use the door."
)
