"""Where each system lets a program use a device. None of them says that this is why it will not open."""

import sys
from typing import Literal


def permission_advice(device: Literal["Camera", "Microphone"]) -> str:
    if sys.platform in ("darwin", "win32"):
        settings = "System Settings, Privacy & Security" if sys.platform == "darwin" else "Settings, Privacy & security"
        return f"Or allow it in {settings}, {device}."
    return f"Or this account is not in the group {'video' if device == 'Camera' else 'audio'}."
