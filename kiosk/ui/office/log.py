"""The page of the audit log."""

from PySide6.QtWidgets import QComboBox, QLineEdit

from kiosk.admin.listings import Row
from kiosk.admin.log_export import event_rows, export_log_to
from kiosk.admin.log_search import Search
from kiosk.domain.decision import Outcome
from kiosk.domain.events import Event, Kind
from kiosk.store.site import Site
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.forms import Field, Input
from kiosk.ui.office.panel import Action, Panel
from kiosk.ui.office.people import path_of

_PAGE = 200


class LogPage(Panel):
    def __init__(self, backend: Backend) -> None:
        site = backend.site
        actions = [
            Action(
                "Verify", lambda *_: site.log.verify(), about="Checks every event against its signature.", on_row=False
            ),
            Action(
                "Export",
                lambda _, values: export_log_to(
                    site, backend.actor, self._search.parsed(site.store.directory()), path_of(values)
                ),
                lambda _: [Field("file", "CSV file", "~/kiosk-log.csv", input=Input.FILE_TO_WRITE)],
                "Every event that matches the filters.",
                on_row=False,
            ),
        ]
        super().__init__(backend, "Log", self._page, actions)
        self._search = Search()
        self._earlier: list[Event] = []  # for each step back in time, the last event on the page before
        self._last: Event | None = None  # on this page, if more follow
        self.filters = {
            name: QLineEdit(placeholderText=name.capitalize()) for name in ("person", "door", "since", "until")
        }
        self.choices = {"kind": QComboBox(), "outcome": QComboBox()}
        for (name, box), words in zip(self.choices.items(), (Kind, Outcome), strict=True):
            box.addItems([f"Any {name}", *words])
            box.currentIndexChanged.connect(self._filtered)
        for line in self.filters.values():
            line.editingFinished.connect(self._filtered)
        self.newer, self.older = theme.button("Newer", small=True), theme.button("Older", small=True)
        for name, widget in {**self.filters, **self.choices, "Newer": self.newer, "Older": self.older}.items():
            widget.setAccessibleName(name)
            self.top.addWidget(widget)
        self.newer.clicked.connect(lambda: self._turn_to(self._earlier[:-1]))
        self.older.clicked.connect(lambda: self._turn_to([*self._earlier, *filter(None, [self._last])]))
        self.model.modelReset.connect(self._enable_paging)

    def _page(self, site: Site) -> list[Row]:
        directory, earlier = site.store.directory(), self._earlier
        events = site.log.find(self._search.parsed(directory), _PAGE + 1, earlier[-1] if earlier else None)
        self._last = events[_PAGE - 1] if len(events) > _PAGE else None
        return [
            row | {"time": str(row["time"])[:19].replace("T", " ")} for row in event_rows(directory, events[:_PAGE])
        ]

    def _filtered(self) -> None:
        chosen = {name: box.currentText() if box.currentIndex() else "" for name, box in self.choices.items()}
        self._search = Search(**{name: line.text() for name, line in self.filters.items()}, **chosen)
        self._turn_to([])

    def _turn_to(self, earlier: list[Event]) -> None:
        self._earlier = earlier
        self.refresh()

    def _enable_paging(self) -> None:
        self.newer.setEnabled(bool(self._earlier))
        self.older.setEnabled(self._last is not None)
