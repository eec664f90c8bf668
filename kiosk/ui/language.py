"""The public's screens in their language, through Qt's translations in `assets/translations`."""

from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QTranslator
from PySide6.QtWidgets import QAbstractButton, QLabel, QLineEdit, QPushButton, QWidget

from kiosk.domain.assets import ASSETS
from kiosk.domain.settings import Language

W = TypeVar("W", bound=QWidget)

NAMES = {Language.ENGLISH: "English", Language.GERMAN: "Deutsch (maschinell übersetzt)"}
_translators: dict[Language, QTranslator] = {}  # the one in use, if any


def tr(source: str) -> str:
    return QCoreApplication.translate("kiosk", source) if source else ""


def later(source: str) -> str:
    """Marks words that `tr` is given when they are shown."""
    return source


def current() -> Language:
    return next(iter(_translators), Language.ENGLISH)


def switch(language: Language) -> None:
    if language is not current():
        while _translators:
            QCoreApplication.removeTranslator(_translators.popitem()[1])
        if language is not Language.ENGLISH:
            translator = _translators[language] = QTranslator()
            translator.load(str(ASSETS / "translations" / f"{language}.qm"))
            QCoreApplication.installTranslator(translator)


def worded(widget: W, source: str) -> W:
    """Its text, or else its accessible name, follows the language for as long as it is on a `Translated` page."""
    widget.setProperty("source", source)
    _reword(widget)
    return widget


class Translated(QWidget):
    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.LanguageChange:
            for widget in self.findChildren(QWidget):
                _reword(widget)


class LanguageButton(QPushButton):
    """It shows the next language, in that language."""

    def __init__(self) -> None:
        super().__init__(NAMES[_next()])
        self.setAutoDefault(True)
        self.setProperty("role", "small")
        self.clicked.connect(lambda: switch(_next()))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.LanguageChange:
            self.setText(NAMES[_next()])


def _next() -> Language:
    languages = list(Language)
    return languages[(languages.index(current()) + 1) % len(languages)]


def _reword(widget: QWidget) -> None:
    if (source := widget.property("source")) is None:
        return
    if isinstance(widget, QLabel | QAbstractButton):
        widget.setText(tr(source))
        return
    if isinstance(widget, QLineEdit):
        widget.setPlaceholderText(tr(source))
    widget.setAccessibleName(tr(source))
