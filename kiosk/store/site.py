"""A site's settings, and everything that it stores."""

from collections.abc import Mapping

from kiosk.domain.events import Event, Kind
from kiosk.domain.settings import Settings, check_may_save, checked_setting, save_setting, without_secrets
from kiosk.store.log import Log
from kiosk.store.roster import Roster
from kiosk.store.store import Store


class Site:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.roster = Roster(self.store)
        self.log = Log(self.store)

    def note(self, actor: str, what: str, note: str = "") -> None:
        """Log an operator's action that changes nothing in the database."""
        self.log.add(Event(Kind.ACTION, what, self.store.door, actor=actor, note=note))

    def change_settings(self, actor: str, values: Mapping[str, str]) -> None:
        """This machine's. Nothing is saved unless all are good."""
        proposed = self.proposed(values)
        changed = {
            name: getattr(proposed, name) for name in values if getattr(proposed, name) != getattr(self.settings, name)
        }
        for name in changed:
            check_may_save(name)
        for name, value in changed.items():
            self.note(actor, "change settings", f"{name}: {without_secrets(str(value))}")
            save_setting(self.settings.home, name, value)
        self.settings = proposed

    def proposed(self, values: Mapping[str, str]) -> Settings:
        return self.settings.model_copy(update={name: checked_setting(name, value) for name, value in values.items()})

    def close(self) -> None:
        self.store.close()
