"""Loading and changing this machine's settings."""

import re
import tomllib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError, field_validator

from kiosk.domain.errors import InvalidValueError, KioskError
from kiosk.domain.settings import Settings
from kiosk.experts.classifiers import parse_rule
from kiosk.files.settings import SETTINGS_FILE, check_may_save, save_setting, settings_text
from kiosk.text.messages import without_secrets
from kiosk.text.rates import parse_rate

if TYPE_CHECKING:
    from kiosk.store.site import Site


class _WrittenSettings(Settings):
    """Settings that also accept each value in the forms in which operators write it."""

    @field_validator("false_accept_rate", mode="before")
    @classmethod
    def _odds_as_number(cls, rate: Any) -> float:
        try:
            return parse_rate(str(rate))
        except KioskError as error:
            raise ValueError(str(error)) from error

    @field_validator("rule")
    @classmethod
    def _readable(cls, rule: str) -> str:
        try:
            parse_rule(rule)
        except KioskError as error:
            raise ValueError(str(error)) from error
        return rule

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

    @field_validator("camera", "microphone", mode="before")
    @classmethod
    def _index_as_text(cls, device: Any) -> Any:
        return str(device) if isinstance(device, int) else device


def load_settings(**given: Any) -> Settings:
    """`given` values that are not None come first, then the environment, then the file."""
    early = settings_without_file(**given)
    source, text = early.home / SETTINGS_FILE, ""
    try:
        text = settings_text(early.home)
        return _WrittenSettings(**tomllib.loads(text) | early.model_dump(include={"home", *early.model_fields_set}))
    except ValidationError as error:
        line = _line_of(error.errors()[0]["loc"][0], text)
        raise InvalidValueError(f"{source}{line}: {_first_problem(error)}") from error
    except (ValueError, OSError) as error:
        raise InvalidValueError(f"{source}: {error}") from error


def settings_without_file(**given: Any) -> Settings:
    """Settings from the `given` values that are not None, and otherwise from the environment."""
    try:
        return _WrittenSettings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise InvalidValueError(f"the environment: {_first_problem(error)}") from error


def checked_setting(name: str, value: object) -> Any:
    """The value as the setting would hold it."""
    values: dict[str, Any] = {name: value}
    try:
        return getattr(_WrittenSettings(**values), name)
    except ValidationError as error:
        raise InvalidValueError(_first_problem(error)) from error


def with_changes(settings: Settings, values: Mapping[str, object]) -> Settings:
    """A copy of the settings with these values, once they are checked. Nothing is saved."""
    return settings.model_copy(update={name: checked_setting(name, value) for name, value in values.items()})


def change_settings(site: "Site", actor: str, values: Mapping[str, object]) -> None:
    """Save and log the values that differ. Nothing is saved unless all are good."""
    old, new = site.settings, with_changes(site.settings, values)
    changed = {name: getattr(new, name) for name in values if getattr(new, name) != getattr(old, name)}
    for name in changed:
        check_may_save(name)
    for name, value in changed.items():
        site.note(actor, "change settings", f"{name}: {without_secrets(str(value))}")
        save_setting(old.home, name, value)
    site.settings = new


def _line_of(name: object, text: str) -> str:
    found = re.search(rf"""^[ \t]*[\["']*{re.escape(str(name))}\b""", text, re.MULTILINE)
    return f", line {len(text[: found.end()].splitlines())}" if found else ""


def _first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    cause = (
        "there is no such setting"
        if first["type"] == "extra_forbidden"
        else re.sub("^Value error, |^Input ", "", first["msg"])
    )
    return f"{first['loc'][0]}: {cause}"
