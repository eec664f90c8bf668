"""A site's settings, and everything that it stores."""

from kiosk.domain.events import Event, Kind
from kiosk.domain.settings import Settings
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

    def close(self) -> None:
        self.store.close()
