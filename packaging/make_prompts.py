"""Make the door's spoken prompts, with eSpeak NG and FFmpeg."""

import subprocess

from kiosk.domain.settings import Challenge, Language
from kiosk.runtime.prompts import FOLDER

INSTRUCTIONS = {
    Language.ENGLISH: {
        Challenge.ON: "After the tone, say your phrase, and then these digits.",
        Challenge.ONLY: "After the tone, say these digits.",
        Challenge.OFF: "After the tone, say your phrase.",
    },
    Language.GERMAN: {
        Challenge.ON: "Sagen Sie nach dem Ton Ihren Satz, und dann diese Ziffern.",
        Challenge.ONLY: "Sagen Sie nach dem Ton diese Ziffern.",
        Challenge.OFF: "Sagen Sie nach dem Ton Ihren Satz.",
    },
}

if __name__ == "__main__":
    for language, instructions in INSTRUCTIONS.items():
        (FOLDER / language).mkdir(parents=True, exist_ok=True)
        for name, words in (*instructions.items(), *((digit, digit) for digit in "0123456789")):
            speech = subprocess.check_output(["espeak-ng", "-v", language, "-s", "165", "-z", "--stdout", words])
            encode = [
                "ffmpeg",
                "-v",
                "error",
                "-y",
                "-i",
                "-",
                "-af",
                "apad=pad_dur=0.12",
                "-c:a",
                "libopus",
                "-b:a",
                "24k",
            ]
            subprocess.run([*encode, "-bitexact", FOLDER / language / f"{name}.ogg"], input=speech, check=True)
