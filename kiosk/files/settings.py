"""The file of a machine's settings, in its site's folder."""

import os
from pathlib import Path

import tomlkit

from kiosk.domain.errors import ConflictError
from kiosk.files.private import write_private

SETTINGS_FILE = "settings.toml"


def settings_text(home: Path) -> str:
    """The file's text, which is empty if there is no file."""
    file = home / SETTINGS_FILE
    return file.read_text("utf-8-sig") if file.is_file() else ""


def check_may_save(name: str) -> None:
    if os.environ.get(variable := f"KIOSK_{name.upper()}"):
        raise ConflictError(f"{variable} is set, and would override the saved value; unset it first")


def save_setting(home: Path, name: str, value: str | float | bool | None) -> None:
    """Write one value, which the caller has checked. The file's other lines and comments stay."""
    check_may_save(name)
    document = tomlkit.parse(settings_text(home))
    document[name] = str(value or "") if isinstance(value, str | None) else value
    write_private(home / SETTINGS_FILE, tomlkit.dumps(document).encode())
