"""A text field for a screen that strangers use one after another."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QLineEdit

_KEYS = QKeySequence.StandardKey


class PublicLine(QLineEdit):
    """It gives nobody what was typed before, and nothing that is on the clipboard. It has no undo and no menu."""

    def __init__(self, placeholder: str = "", takes_paste: bool = False) -> None:
        """`takes_paste` is for a field that hides its text, like a password that comes from a password manager."""
        super().__init__(placeholderText=placeholder)
        self._barred = [_KEYS.Undo, _KEYS.Redo, _KEYS.Copy, _KEYS.Cut]
        if not takes_paste:
            self._barred.append(_KEYS.Paste)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAcceptDrops(False)
        self.setInputMethodHints(Qt.InputMethodHint.ImhSensitiveData)  # or an on-screen keyboard would learn it

    def clear(self) -> None:
        self.setText("")  # unlike Qt's own `clear`, this empties the undo history too

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not any(map(event.matches, self._barred)):
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """On X11, Qt would paste at the middle button, and copy what the left one has selected."""
        if event.button() is Qt.MouseButton.LeftButton and not self.hasSelectedText():
            super().mouseReleaseEvent(event)
