"""What an operator can set: in the environment as KIOSK_NAME, or in settings.toml in the site's folder."""

import os
import re
import tomllib
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from kiosk.domain.assets import ASSETS
from kiosk.domain.errors import KioskError
from kiosk.files.private import write_private
from kiosk.fusion.rule_parser import parse_rule

SETTINGS_FILE = "settings.toml"
DEFAULT_FALSE_ACCEPT_RATE = 1e-4


class Challenge(StrEnum):
    ON = "on"  # the phrase, then the digits
    ONLY = "only"  # the digits alone
    OFF = "off"  # the phrase alone, for an attended door


class Language(StrEnum):
    ENGLISH = "en"
    GERMAN = "de"


class Theme(StrEnum):
    DARK = "dark"
    LIGHT = "light"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="KIOSK_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("kiosk", appauthor=False))
    models: Path | None = None  # the folder of networks; by default `models` in `home`
    models_mirror: str | None = None  # an address to download them from, in place of their publishers'
    offer_networks: bool = True
    fitted: Path = ASSETS  # the folder of background models and calibration
    key: str | None = None  # `keyring`, or a file; by default `site.key` in `home`
    camera: str = Field(default="0", min_length=1)
    microphone: str | None = None  # the system's default
    rule: str = "kiosk"
    false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE
    challenge: Challenge = Challenge.ON
    sound_delay_s: float = Field(default=0, ge=-2, le=2)  # by which the microphone lags the camera
    button: str | None = None  # a serial port
    language: Language = Language.ENGLISH
    theme: Theme = Theme.DARK
    sounds: bool = True
    spoken_prompts: bool = False

    @field_validator("false_accept_rate", mode="before")
    @classmethod
    def _odds_as_number(cls, rate: Any) -> Any:
        text = str(rate).strip().lower()
        odds = re.fullmatch(r"1 *(?:/|in|:) *([1-9]\d{0,11}(?:[ ,._']\d{3}){0,4})", text)
        with suppress(ValueError):
            number = (
                1 / int(re.sub(r"\D", "", odds[1])) if odds else float(text.rstrip("% ")) / (100 if "%" in text else 1)
            )
            if 1e-9 <= number <= 1e-2:
                return number
        raise ValueError(f"{text!r} is not a rate from 1/100 to 1/1000000000, like 1/100000 or 1e-5")

    @field_validator("challenge", mode="before")
    @classmethod
    def _switch_as_word(cls, challenge: Any) -> Any:
        word = str(challenge).strip().lower()
        return {"true": "on", "1": "on", "false": "off", "0": "off"}.get(word, word)

    @field_validator("language", "theme", mode="before")
    @classmethod
    def _in_any_case(cls, word: Any) -> Any:
        return str(word).strip().lower()

    @field_validator("microphone", "button")
    @classmethod
    def _none_if_empty(cls, device: str | None) -> str | None:
        return device or None

    @field_validator("rule")
    @classmethod
    def _readable(cls, rule: str) -> str:
        try:
            parse_rule(rule)
        except KioskError as error:
            raise ValueError(str(error)) from error
        return rule

    @field_validator("camera", "microphone", mode="before")
    @classmethod
    def _index_as_text(cls, device: Any) -> Any:
        return str(device) if isinstance(device, int) else device

    @field_validator("home", "models", "fitted")
    @classmethod
    def _expanded(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser()

    @property
    def asks_digits(self) -> bool:
        return self.challenge is not Challenge.OFF

    @property
    def networks_folder(self) -> Path:
        return self.models or self.home / "models"


def load_settings(**given: Any) -> Settings:
    """`given` values that are not None come first, then the environment, then the file."""
    source, text = "the environment", ""
    try:
        early = Settings(**{name: value for name, value in given.items() if value is not None})
        file = early.home / SETTINGS_FILE
        source = str(file)
        text = file.read_text("utf-8-sig") if file.is_file() else ""
        return Settings(**tomllib.loads(text) | early.model_dump(include={"home", *early.model_fields_set}))
    except ValidationError as error:
        raise KioskError(f"{source}{_line_of(error.errors()[0]['loc'][0], text)}: {_first_fault(error)}") from error
    except (ValueError, OSError) as error:
        raise KioskError(f"{source}: {error}") from error


def checked_setting(name: str, value: Any) -> Any:
    """As it would be used."""
    try:
        return getattr(Settings(**{name: value}), name)
    except ValidationError as error:
        raise KioskError(_first_fault(error)) from error


def check_may_save(name: str) -> None:
    if os.environ.get(variable := f"KIOSK_{name.upper()}"):
        raise KioskError(f"{variable} is set, and would override the saved value; unset it first")


def save_setting(home: Path, name: str, value: Any) -> None:
    """Into the site's file, whose other lines and comments stay."""
    check_may_save(name)
    checked = checked_setting(name, value)
    file = home / SETTINGS_FILE
    document = tomlkit.parse(file.read_text("utf-8-sig") if file.is_file() else "")
    document[name] = str(checked or "") if isinstance(checked, str | None) else checked
    write_private(file, tomlkit.dumps(document).encode())


def as_odds(rate: float) -> str:
    return f"1 in {1 / rate:,.0f}"


def without_secrets(text: str) -> str:
    """For a message or the log. Cameras take a password in any part of an address, so only its scheme is kept."""
    return re.sub(r"(?<=://).+|^[^/]*:[^/].*@.*", "…", text, flags=re.DOTALL)


def _line_of(name: object, text: str) -> str:
    found = re.search(rf"""^[ \t]*[\["']*{re.escape(str(name))}\b""", text, re.MULTILINE)
    return f", line {len(text[: found.end()].splitlines())}" if found else ""


def _first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    cause = (
        "there is no such setting"
        if first["type"] == "extra_forbidden"
        else re.sub("^Value error, |^Input ", "", first["msg"])
    )
    return f"{first['loc'][0]}: {cause}"
