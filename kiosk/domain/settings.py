"""What an operator can set: in the environment as KIOSK_NAME, or in settings.toml in the site's folder."""

import tomllib
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from kiosk.domain.assets import ASSETS
from kiosk.domain.errors import KioskError
from kiosk.domain.rule import parse_rule


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="KIOSK_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("kiosk", appauthor=False))
    models: Path | None = None  # the folder of networks; by default `models` in `home`
    fitted: Path = ASSETS  # the folder of background models and calibration
    camera: str = "0"
    microphone: str | None = None  # the system's default
    rule: str = "kiosk"
    false_accept_rate: float = Field(1e-4, ge=1e-9, le=1e-2)

    @field_validator("rule")
    @classmethod
    def _readable(cls, rule: str) -> str:
        parse_rule(rule)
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
    def networks_folder(self) -> Path:
        return self.models or self.home / "models"


def load_settings(**given: Any) -> Settings:
    """`given` values that are not None come first, then the environment, then the file."""
    source = "the environment"
    try:
        early = Settings(**{name: value for name, value in given.items() if value is not None})
        file = early.home / "settings.toml"
        source = str(file)
        saved = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
        return Settings(**saved | early.model_dump(include={"home", *early.model_fields_set}))
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"].lower()
        raise KioskError(f"{source}: {first['loc'][0]}: {cause}") from error
    except (KioskError, ValueError, OSError) as error:
        raise KioskError(f"{source}: {error}") from error
