"""Asking for a new password or passphrase."""

from kiosk.domain.errors import KioskError
from kiosk.ui.forms import Field, Input, Values


def twice(label: str) -> list[Field]:
    return [Field("secret", label, input=Input.SECRET), Field("again", "Once more", input=Input.SECRET)]


def confirmed(values: Values) -> str:
    if values["secret"] != values["again"]:
        raise KioskError("the two do not match")
    return values["secret"]


def recovery_words(code: str) -> str:
    return f"The recovery code is {code}\n\nKeep it somewhere safe. It sets a new password, and is not shown again."
