"""A site's settings, everything that it stores, and this machine's door."""

from collections.abc import Mapping

from kiosk.domain.events import Event, Kind
from kiosk.domain.settings import Settings, checked_setting, save_setting
from kiosk.engine.doorway import Doorway
from kiosk.store.log import Log
from kiosk.store.roster import Roster
from kiosk.store.store import Store


class Site:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.roster = Roster(self.store)
        self.log = Log(self.store)
        self.doorway = Doorway(self.store, self.log)

    def note(self, actor: str, what: str, note: str = "") -> None:
        """Log an operator's action that changes nothing in the database."""
        self.log.add(Event(Kind.ACTION, what, self.store.door, actor=actor, note=note))

    def change_settings(self, actor: str, values: Mapping[str, str]) -> None:
        """This machine's. Nothing is saved unless all are good."""
        changed = {name: checked_setting(name, value) for name, value in values.items()}
        changed = {name: value for name, value in changed.items() if value != getattr(self.settings, name)}
        for name, value in changed.items():
            self.note(actor, "change settings", f"{name}: {value}")
            save_setting(self.settings.home, name, value)
        self.settings = self.settings.model_copy(update=changed)

    def close(self) -> None:
        self.doorway.close()
        self.store.close()
