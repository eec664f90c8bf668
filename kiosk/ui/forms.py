"""A form that stays open until what it asks for has been done, and says why if it could not be."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QFormLayout,
    QLabel,
    QLineEdit,
    QWidget,
)

from kiosk.domain.errors import KioskError
from kiosk.ui import theme
from kiosk.ui.bridge import Worker
from kiosk.ui.theme import Tone

Values: TypeAlias = Mapping[str, str]

_WIDTH_PX = 680
_LINE_PX = 40
_AROUND_FIELDS_PX = 230


class Input(Enum):
    TEXT = auto()
    SECRET = auto()
    SWITCH = auto()  # its value is yes or no
    FILE_TO_READ = auto()
    FILE_TO_WRITE = auto()


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str = ""
    hint: str = ""
    input: Input = Input.TEXT
    choices: Sequence[str] = ()


class Form(QDialog):
    """`job` runs on the worker. Words that it returns are shown, like a new PIN; with none the form closes.

    A form that `edits` something stored gives its job only the fields that the operator has changed.
    """

    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        subject: str,
        title: str,
        about: str,
        fields: Sequence[Field],
        job: Callable[[Values], str | None],
        edits: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self._worker, self._job, self._open = worker, job, True
        self.inputs: dict[str, QLineEdit | QComboBox | QCheckBox] = {}
        rows = QFormLayout()
        for field in fields:
            if field.input is Input.SWITCH:
                rows.addRow(self._input(field))
            else:
                rows.addRow(caption := QLabel(field.label), self._input(field))
                caption.setMinimumHeight(_LINE_PX)
        self._shown = {name: _value(widget) for name, widget in self.inputs.items()} if edits else {}
        self._fields, self._about = theme.scrolled(theme.framed(rows)), theme.label(about, "muted")
        self._about.setVisible(bool(about))
        self.message = theme.label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._scroll = theme.scrolled(self.message)
        self._scroll.hide()
        self.go, self.leave = theme.button(title, primary=True), theme.button("Cancel")
        self.go.setDefault(True)
        buttons = theme.row(None, self.go, self.leave)
        layout = theme.column(
            theme.label(f"{subject}: {title}", "heading"), self._about, self._fields, self._scroll, buttons, spacing=14
        )
        layout.setContentsMargins(20, 20, 20, 20)
        self.setLayout(layout)
        self.ensurePolished()
        self.setFixedWidth(min(_WIDTH_PX, parent.window().width() - 20))
        self._fields.setFixedHeight(min(rows.sizeHint().height(), parent.window().height() - _AROUND_FIELDS_PX))
        self.go.clicked.connect(self._submit)
        self.leave.clicked.connect(self.reject)
        self.finished.connect(lambda: setattr(self, "_open", False))

    def _input(self, field: Field) -> QWidget:
        widget: QLineEdit | QComboBox | QCheckBox
        if field.input is Input.SWITCH:
            widget = QCheckBox(field.label)
            widget.setChecked(field.value == "yes")
        elif field.choices:
            widget = QComboBox()
            widget.addItems(list(field.choices))
            if field.value and field.value not in field.choices:  # or the first choice would pass for the stored one
                widget.addItem(field.value)
            widget.setCurrentText(field.value)
        else:
            widget = QLineEdit(field.value, placeholderText=field.hint)
            widget.setEchoMode(
                QLineEdit.EchoMode.Password if field.input is Input.SECRET else QLineEdit.EchoMode.Normal
            )
        widget.setAccessibleName(field.label)
        self.inputs[field.name] = widget
        if not isinstance(widget, QLineEdit) or field.input not in (Input.FILE_TO_READ, Input.FILE_TO_WRITE):
            return widget
        line, browse = widget, theme.button("Browse…")
        choose = QFileDialog.getOpenFileName if field.input is Input.FILE_TO_READ else QFileDialog.getSaveFileName

        def pick() -> None:
            if (chosen := choose(self, field.label, line.text())[0]) and self._open:
                line.setText(chosen)

        browse.clicked.connect(pick)
        return theme.framed(theme.row(line, browse))

    def _submit(self) -> None:
        values = {
            name: _value(widget)
            for name, widget in self.inputs.items()
            if _value(widget) != self._shown.get(name) or (isinstance(widget, QLineEdit) and widget.isModified())
        }
        self.go.setEnabled(False)
        self._worker.run(lambda: self._job(values) if self._open else None, self._done, self._fail)

    def _done(self, words: str | None) -> None:
        if self._open and words is None:
            self.accept()
        elif self._open and words is not None:
            for part in (self._fields, self._about, self.go):
                part.hide()
            self.leave.setText("Close")
            self._say(words, Tone.TEXT)

    def _fail(self, error: KioskError) -> None:
        if self._open:
            self.go.setEnabled(True)
            self._say("\n".join([theme.sentence(error), *error.lines]), Tone.BAD)

    def _say(self, words: str, colour: Tone) -> None:
        self.message.setText(words)
        theme.tint(self.message, colour)
        self._scroll.setFixedHeight(min(self.message.heightForWidth(_WIDTH_PX - 60) + 8, 220))
        self._scroll.show()
        self.adjustSize()


def _value(widget: QLineEdit | QComboBox | QCheckBox) -> str:
    if isinstance(widget, QCheckBox):
        return "yes" if widget.isChecked() else "no"
    return widget.currentText() if isinstance(widget, QComboBox) else widget.text()
