"""What an operator can set: in the environment as KIOSK_NAME, or in settings.toml in the site's folder."""

from enum import StrEnum
from pathlib import Path

import platformdirs
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from kiosk.domain.assets import ASSETS

DEFAULT_FALSE_ACCEPT_RATE = 1e-4
LOWEST_FALSE_ACCEPT_RATE, HIGHEST_FALSE_ACCEPT_RATE = 1e-9, 1e-2


class Challenge(StrEnum):
    ADAPTIVE = "adaptive"  # the digits, and five more if they leave doubt; without the networks, as `ON`
    ON = "on"  # the phrase, then the digits, and five more if they leave doubt
    ONLY = "only"  # the digits alone, once
    OFF = "off"  # the phrase alone, for an attended door


class Language(StrEnum):
    ENGLISH = "en"
    GERMAN = "de"


class Theme(StrEnum):
    DARK = "dark"
    LIGHT = "light"


class Settings(BaseSettings):
    """The values themselves. `admin.settings.load_settings` reads them as operators write them."""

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
    false_accept_rate: float = Field(
        default=DEFAULT_FALSE_ACCEPT_RATE, ge=LOWEST_FALSE_ACCEPT_RATE, le=HIGHEST_FALSE_ACCEPT_RATE
    )
    challenge: Challenge = Challenge.ADAPTIVE
    sound_delay_s: float = Field(default=0, ge=-2, le=2)  # by which the microphone lags the camera
    button: str | None = None  # a serial port
    language: Language = Language.ENGLISH
    theme: Theme = Theme.DARK
    sounds: bool = True
    spoken_prompts: bool = False

    @field_validator("home", "models", "fitted")
    @classmethod
    def _expanded(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser()

    @property
    def asks_digits(self) -> bool:
        return self.challenge is not Challenge.OFF

    @property
    def allows_second_prompt(self) -> bool:
        return self.challenge in (Challenge.ADAPTIVE, Challenge.ON)

    @property
    def networks_folder(self) -> Path:
        return self.models or self.home / "models"
