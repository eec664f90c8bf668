"""Colours, the style sheet, and the small widgets that every page is made of."""

import os
import re
from enum import StrEnum, auto
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from kiosk.domain.assets import ASSETS
from kiosk.domain.decision import Outcome
from kiosk.domain.settings import Theme


class Tone(StrEnum):
    GROUND = auto()
    CARD = auto()
    LINE = auto()
    TEXT = auto()
    MUTED = auto()
    FACE = auto()
    VOICE = auto()
    LIPS = auto()
    GOOD = auto()
    BAD = auto()
    UNSURE = auto()
    NOTICE = auto()


# After Okabe and Ito's hues, which colour-blind people can tell apart. Nothing is told by colour alone.
COLOURS = {
    theme: dict(zip(Tone, colours.split(), strict=True))
    for theme, colours in {
        Theme.DARK: "#11151c #1b212c #323b4c #eef1f6 #a3adbf #e69f00 #56b4e9 #cc79a7 #2fc79a #ff7a45 #f0e442 #4a2f1a",
        Theme.LIGHT: "#eceff4 #ffffff #d3d9e3 #161b24 #535d6e #9c6500 #0069a5 #a8457c #007a59 #b83c00 #6f6400 #ffe3c2",
    }.items()
}
# With the screen as a lamp, every large area is white or nearly so.
LAMP_COLOURS = COLOURS[Theme.LIGHT] | {Tone.GROUND: "#f5f7fa", Tone.LINE: "#dde2ea"}
_HUES = (Tone.FACE, Tone.VOICE, Tone.LIPS, Tone.GOOD, Tone.BAD, Tone.UNSURE)
OUTCOME_TONES = {Outcome.GRANTED: Tone.GOOD, Outcome.DENIED: Tone.BAD, Outcome.INCONCLUSIVE: Tone.UNSURE}
OUTCOME_MARKS = {Outcome.GRANTED: "✓", Outcome.DENIED: "✕", Outcome.INCONCLUSIVE: "!"}


def application() -> QApplication:
    # Importing OpenCV points these at the Qt that it carries, whose plug-ins do not load into ours.
    for variable in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in os.environ.get(variable, ""):
            del os.environ[variable]
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(["kiosk"])
    app.setStyle("Fusion")
    app.setDesktopFileName("kiosk")
    app.setWindowIcon(QIcon(str(ASSETS / "icon.svg")))
    return app


def use(theme: Theme, lamp: bool = False) -> None:
    """As a `lamp`, the screen is bright whatever the theme. A window must take a new `style_sheet` afterwards."""
    global _colours
    _colours = LAMP_COLOURS if lamp else COLOURS[theme]
    palette = QPalette(colour(Tone.LINE), colour(Tone.GROUND))
    roles = QPalette.ColorRole
    for role in (roles.WindowText, roles.Text, roles.ButtonText, roles.HighlightedText):
        palette.setColor(role, colour(Tone.TEXT))
    for role, tone in ((roles.PlaceholderText, Tone.MUTED), (roles.Base, Tone.CARD), (roles.Highlight, Tone.LINE)):
        palette.setColor(role, colour(tone))
    QApplication.setPalette(palette)


_colours = COLOURS[Theme.DARK]


def colour(tone: Tone, alpha: int = 255) -> QColor:
    found = QColor(_colours[tone])
    found.setAlpha(alpha)
    return found


def veil() -> QColor:
    """Laid over the camera's picture around the face. A lamp's is opaque, since a dark picture gives no light."""
    return colour(Tone.CARD, 255 if _colours is LAMP_COLOURS else 150)


def fill(tone: Tone) -> QColor:
    """The colour for bars and areas. The light theme's text colours are too dark and too alike for that."""
    return QColor(COLOURS[Theme.DARK][tone] if tone in _HUES else _colours[tone])


def style_sheet(width: int, height: int) -> str:
    """The door's own sizes follow the window's all the way. The rest stay legible on a small screen."""
    scale = round(20 * min(max(width, height) / 1280, min(width, height) / 800)) / 20
    sizes = {"px": min(max(scale, 0.85), 1.3), "dp": max(scale, 0.62)}
    sheet = (ASSETS / "style.qss").read_text("utf-8")
    sheet = re.sub(r"(\d+)(px|dp)", lambda size: f"{max(round(int(size[1]) * sizes[size[2]]), 1)}px", sheet)
    tones = "".join(f'QLabel[tone="{tone}"] {{ color: ${tone}; }}' for tone in Tone)
    return Template(sheet + tones).substitute(
        {str(tone): code for tone, code in _colours.items()}, assets=ASSETS.as_posix()
    )


def label(text: str = "", role: str = "", tone: Tone | None = None, wrap: bool = True) -> QLabel:
    """Always plain text, so that a name with markup in it is shown as typed."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    widget.setProperty("tone", str(tone or (Tone.MUTED if role in ("muted", "caption", "hint") else Tone.TEXT)))
    if wrap:
        widget.setMinimumWidth(1)  # a long word is clipped, and cannot stretch the window
    return widget


def swatch(tone: Tone) -> QLabel:
    widget = QLabel("■")
    widget.setStyleSheet(f"color: {fill(tone).name()}")
    return widget


def tint(widget: QLabel, tone: Tone = Tone.TEXT) -> None:
    if widget.property("tone") != tone:
        widget.setProperty("tone", str(tone))
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, primary: bool = False, small: bool = False, large: bool = False) -> QPushButton:
    widget = QPushButton(text, autoDefault=True)
    widget.setProperty("primary", primary)
    widget.setProperty("role", "small" if small else "large" if large else "")
    return widget


def sentence(error: Exception) -> str:
    text = str(error)
    return f"{text[:1].upper()}{text[1:]}."


def plain_table(table: QTableView) -> None:
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(28)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setHighlightSections(False)


def column(*items: QWidget | QLayout | None, spacing: int = 10) -> QVBoxLayout:
    """A vertical layout of the parts, in which None stands for a stretch."""
    layout = QVBoxLayout()
    _fill(layout, items, spacing)
    return layout


def row(*items: QWidget | QLayout | None, spacing: int = 10) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, items, spacing)
    return layout


def framed(layout: QLayout, role: str = "", margin: int = 0) -> QFrame:
    frame = QFrame()
    frame.setObjectName(role)
    layout.setContentsMargins(margin, margin, margin, margin)
    frame.setLayout(layout)
    return frame


def card(layout: QLayout) -> QFrame:
    return framed(layout, "card")


def scrolled(widget: QWidget) -> QScrollArea:
    """The widget in a scroll area, for what may not fit a small screen."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setContentsMargins(0, 0, 6, 0)
    area.setWidget(widget)
    return area


class Split(QWidget):
    """Two parts in a fixed proportion: side by side, or on an upright screen one above the other."""

    def __init__(self, first: QWidget, second: QWidget, share: int, upright_share: int | None = None) -> None:
        """The shares are the first part's, in per cent."""
        super().__init__()
        self._shares = share, upright_share or share
        self._layout = row(first, second, spacing=12)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._layout)
        for widget in (self, first, second):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def resizeEvent(self, event: QResizeEvent) -> None:
        upright = self.window().height() > self.window().width()
        self._layout.setDirection(QBoxLayout.Direction.TopToBottom if upright else QBoxLayout.Direction.LeftToRight)
        self._layout.setStretch(0, self._shares[upright])
        self._layout.setStretch(1, 100 - self._shares[upright])


def page(*items: QWidget | QLayout) -> QVBoxLayout:
    layout = column(*items)
    layout.setContentsMargins(0, 8, 0, 0)
    return layout


def _fill(layout: QHBoxLayout | QVBoxLayout, items: tuple[QWidget | QLayout | None, ...], spacing: int) -> None:
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)


if __name__ == "__main__":  # `kiosk doctor` tries the screen this way
    application()
