"""Colours, the style sheet, and the small widgets that every page is made of."""

import os

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from kiosk.domain.assets import ASSETS
from kiosk.domain.decision import Outcome

GROUND, CARD, LINE = "#11151c", "#1b212c", "#323b4c"
TEXT, MUTED = "#eef1f6", "#a3adbf"
# Okabe and Ito's colours, which colour-blind people can tell apart.
FACE, VOICE, LIPS = "#e69f00", "#56b4e9", "#cc79a7"
GOOD, BAD, UNSURE = "#2fc79a", "#ff7a45", "#f0e442"
OUTCOME_COLOURS = {Outcome.GRANTED: GOOD, Outcome.DENIED: BAD, Outcome.INCONCLUSIVE: UNSURE}
OUTCOME_MARKS = {Outcome.GRANTED: "✓", Outcome.DENIED: "✕", Outcome.INCONCLUSIVE: "?"}

_SIDE_PX = 420
_STYLE = f"""
* {{ font-size: 15px; }}
QFrame#card {{ background: {CARD}; border-radius: 12px; }}
QFrame#banner {{ background: #4a2f1a; border-radius: 8px; }}
QLabel#headline {{ font-size: 28px; font-weight: 600; }}
QLabel#heading {{ font-size: 19px; font-weight: 600; }}
QLabel#muted {{ color: {MUTED}; }}
QLabel#caption {{ color: {MUTED}; font-size: 13px; }}
QLabel#digit {{ background: {GROUND}; border-radius: 10px; font-size: 64px; font-weight: 600; padding: 10px 0; }}
QProgressBar {{ background: {LINE}; border: none; border-radius: 4px; max-height: 8px; }}
QProgressBar::chunk {{ background: {VOICE}; border-radius: 4px; }}
QPushButton {{ background: {LINE}; border: 2px solid transparent; border-radius: 10px; padding: 11px 18px;
               font-size: 17px; outline: none; }}
QPushButton#primary {{ background: {VOICE}; color: {GROUND}; font-weight: 600; }}
QPushButton#small {{ padding: 6px 12px; font-size: 15px; }}
QComboBox {{ background: {GROUND}; border: 2px solid {LINE}; border-radius: 8px; padding: 8px; font-size: 17px; }}
QDialog {{ background: {CARD}; border: 1px solid {LINE}; }}
QScrollArea, QScrollArea > QWidget > QWidget {{ background: {CARD}; }}
QPushButton:focus {{ border-color: {TEXT}; }}
QPushButton:disabled, QPushButton#primary:disabled {{ background: #252c39; color: #6b7588; }}
QLineEdit {{ background: {GROUND}; border: 2px solid {LINE}; border-radius: 8px; padding: 8px; font-size: 17px; }}
QLineEdit:focus {{ border-color: {VOICE}; }}
QCheckBox {{ spacing: 10px; }}
QCheckBox::indicator {{ width: 18px; height: 18px; border: 2px solid {MUTED}; border-radius: 5px; }}
QCheckBox::indicator:checked {{ background: {VOICE}; border-color: {TEXT}; }}
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{ color: {MUTED}; background: none; padding: 10px 22px; font-size: 17px;
                border-bottom: 3px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-color: {VOICE}; }}
QTableView {{ background: {CARD}; border: none; font-size: 14px; outline: none; }}
QTableView::item {{ padding: 0 6px; }}
QTableView::item:selected {{ background: {LINE}; }}
QHeaderView {{ background: {CARD}; }}
QHeaderView::section {{ background: {CARD}; color: {MUTED}; border: none; padding: 4px 9px; font-size: 13px; }}
"""


def application() -> QApplication:
    # Importing OpenCV points these at the Qt that it carries, whose plug-ins do not load into ours.
    for variable in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in os.environ.get(variable, ""):
            del os.environ[variable]
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(["kiosk"])
    palette = QPalette(QColor(LINE), QColor(GROUND))
    for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text, QPalette.ColorRole.ButtonText):
        palette.setColor(role, QColor(TEXT))
    palette.setColor(QPalette.ColorRole.PlaceholderText, QColor(MUTED))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(_STYLE)
    app.setWindowIcon(QIcon(str(ASSETS / "drawn-face.png")))
    return app


def label(text: str = "", role: str = "") -> QLabel:
    """Always plain text, so that a name with markup in it is shown as typed."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    widget.setObjectName(role)
    widget.setMinimumWidth(1)  # a long word is clipped, and cannot stretch the window
    return widget


def tint(widget: QWidget, colour: str = TEXT) -> None:
    widget.setStyleSheet(f"color: {colour}")


def button(text: str, primary: bool = False, small: bool = False) -> QPushButton:
    widget = QPushButton(text, autoDefault=True)
    widget.setObjectName("primary" if primary else "small" if small else "")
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
    table.verticalHeader().setDefaultSectionSize(26)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setHighlightSections(False)


def column(*items: QWidget | QLayout | None, spacing: int = 10) -> QVBoxLayout:
    """None is a stretch."""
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
    return framed(layout, "card", 16)


def page(left: QWidget, right: QWidget) -> QHBoxLayout:
    layout = row(left, right, spacing=14)
    layout.setContentsMargins(0, 12, 0, 0)
    return layout


def side_card(layout: QLayout) -> QFrame:
    side = card(layout)
    side.setFixedWidth(_SIDE_PX)
    return side


def _fill(layout: QHBoxLayout | QVBoxLayout, items: tuple[QWidget | QLayout | None, ...], spacing: int) -> None:
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
