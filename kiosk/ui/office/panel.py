"""A table of the site, under the buttons that change it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from kiosk.admin.listings import Listing, Row
from kiosk.admin.records import Precondition
from kiosk.domain.errors import (
    KioskError,
    StaleError,
)
from kiosk.store.directory import Directory
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.forms import Field, Form, Values

_TOP = QModelIndex()


@dataclass(frozen=True)
class Action:
    """Both callables get the chosen row's cells as text; with no row chosen they are empty."""

    title: str
    job: Callable[[Values, Values], object]  # with what was typed; text that it returns is shown
    fields: Callable[[Values], Sequence[Field]] = lambda _: ()
    about: str = ""  # may name the row's cells, like {name}
    on_row: bool = True
    urgent: bool = False


@dataclass(frozen=True)
class Edit:
    """A change to something stored, which others may change while its form is open.

    `fields` reads it from the site, and raises if it has gone. `job` gets the chosen row, only those values that the
    operator has changed, and a precondition to pass on, which refuses them if someone else has changed the same ones.
    """

    title: str
    job: Callable[[Values, Values, Precondition], object]
    fields: Callable[[Directory, Values], Sequence[Field]]
    about: str = ""
    on_row: bool = True

    def begun(self, site: Directory, row: Values) -> Action:
        """The action that edits the row as it stands in `site`."""
        shown = self.fields(site, row)

        def job(_: Values, changes: Values) -> None:
            def precondition(now: Directory) -> None:
                for seen, stored in zip(shown, self.fields(now, row), strict=True):
                    if seen.name in changes and stored.value not in (seen.value, changes[seen.name]):
                        raise StaleError(
                            f"“{seen.label}” has been changed since this form was opened, so nothing was saved; "
                            "close it and look again"
                        )

            if changes:
                self.job(row, changes, precondition)

        return Action(self.title, job, lambda _: shown, self.about, self.on_row)


class Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Row] = []

    def replace(self, rows: Sequence[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _TOP) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | QPersistentModelIndex = _TOP) -> int:
        return len(self.rows[0]) if self.rows else 0

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        return (
            _text(list(self.rows[index.row()].values())[index.column()])
            if role == Qt.ItemDataRole.DisplayRole
            else None
        )

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation is Qt.Orientation.Horizontal and self.rows
        return list(self.rows[0])[section].replace("_", " ").capitalize().replace("pin", "PIN") if shown else None


class Panel(QWidget):
    def __init__(
        self, backend: Backend, title: str, listing: Listing, actions: Sequence[Action | Edit], searchable: bool = False
    ) -> None:
        super().__init__()
        self._backend, self._listing, self._title = backend, listing, title
        self._all: Sequence[Row] = []
        self.form: Form | None = None
        self.model, self.table = Rows(), QTableView()
        self.table.setModel(self.model)
        self.table.setAccessibleName(title)
        theme.plain_table(self.table)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setResizeContentsPrecision(100)
        self.search, self.note = QLineEdit(placeholderText="Search"), theme.label(role="muted")
        self.search.setAccessibleName("Search")
        self.search.setVisible(searchable)
        self._actions = {action.title: action for action in actions}
        self.buttons = {action.title: theme.button(action.title, small=True) for action in actions}
        for name, button in self.buttons.items():
            button.clicked.connect(partial(self._act, name))
        heading = theme.label(title, "heading")
        heading.setWordWrap(False)
        heading.setMinimumWidth(heading.sizeHint().width() + 30)
        self.top = theme.row(heading, None, self.search)
        layout = theme.column(
            theme.card(
                theme.column(self.top, self.note, self.table, theme.row(*self.buttons.values(), None, spacing=6))
            )
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.search.textChanged.connect(self._filter)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self._enable()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self.form and not event.spontaneous():
            self.form.reject()

    def refresh(self) -> None:
        self._backend.office.run(lambda: self._listing(self._backend.site), self._show, self._fail)

    def _show(self, rows: Sequence[Row]) -> None:
        self._all = rows
        self._filter()

    def _fail(self, error: Exception) -> None:
        self._show([])
        self.note.setText(theme.sentence(error))

    def _filter(self) -> None:
        wanted, chosen = self.search.text().strip().casefold(), list(self._chosen().values())[:1]
        rows = (
            [row for row in self._all if wanted in " ".join(map(_text, row.values())).casefold()]
            if wanted
            else self._all
        )
        self.model.replace(rows)
        self.table.resizeColumnsToContents()
        self.note.setText("Nothing here yet." if not self._all else "Nothing matches.")
        self.note.setVisible(not rows)
        for index in (index for index, row in enumerate(rows) if chosen == [_text(next(iter(row.values())))]):
            self.table.selectRow(index)
        self._enable()

    def _chosen(self) -> Values:
        rows = self.table.selectionModel().selectedRows()
        return {name: _text(cell) for name, cell in self.model.rows[rows[0].row()].items()} if rows else {}

    def _enable(self) -> None:
        for name, button in self.buttons.items():
            button.setEnabled(bool(self._chosen()) or not self._actions[name].on_row)

    def _act(self, name: str) -> None:
        action = self._actions[name]
        row = self._chosen() if action.on_row else {}
        if isinstance(action, Action):
            self._open(action, row, edits=False)
            return
        try:
            self._open(action.begun(self._backend.site.store.directory(), row), row, edits=True)
        except KioskError as error:
            self.note.setText(theme.sentence(error))
            self.note.show()

    def _open(self, action: Action, row: Values, edits: bool) -> None:
        def job(values: Values) -> str | None:
            words = action.job(row, values)
            return words if isinstance(words, str) else None

        worker = self._backend.urgent if action.urgent else self._backend.office
        about, fields = action.about.format_map(row), action.fields(row)
        form = self.form = Form(self, worker, self._title, action.title, about, fields, job, edits)
        form.finished.connect(self._closed)
        form.open()

    def _closed(self) -> None:
        self.form = None
        self.refresh()


def _text(cell: object) -> str:
    return "" if cell is None else f"{cell:g}" if isinstance(cell, float) else str(cell)
