"""A CSV file of people, as another system exports it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from kiosk.domain.errors import (
    InvalidValueError,
)
from kiosk.files.sheets import read_rows
from kiosk.text.dates import DateOrder, order_of
from kiosk.text.values import DateStyle, is_placeholder, listed

MOST_ROWS = 200_000
_DETAILS = ("name", "groups", "starts", "expires", "suspended", "visitor", "more_time", "unlock_s")
_COLUMNS = ("number", *_DETAILS, "first name", "last name")
_SYNONYMS = {
    synonym: column
    for column, synonyms in {
        "number": ("member number", "member", "member no", "member id", "employee number", "employee id", "no", "id"),
        "name": ("full name", "member name", "employee name"),
        "first name": ("given name", "forename", "firstname"),
        "last name": ("family name", "surname", "lastname"),
        "groups": ("group",),
        "starts": ("start", "start date", "starts on", "valid from", "from"),
        "expires": (
            "expiry",
            "expiry date",
            "expires on",
            "expiration",
            "expiration date",
            "end",
            "end date",
            "valid until",
            "until",
        ),
    }.items()
    for synonym in synonyms
}


@dataclass(frozen=True)
class PeopleSheet:
    file: Path
    rows: list[tuple[int, dict[str, str]]]  # each after its line number
    style: DateStyle

    @property
    def unused_columns(self) -> list[str]:
        _, first_row = self.rows[0]
        return [name for name in first_row if name and name not in _COLUMNS]


def read_people(file: Path, order: DateOrder | None) -> PeopleSheet:
    """Without an `order`, dates like 01/02/2027 are read in the one that the file's other dates show."""
    rows = []
    for line, row in read_rows(file, _COLUMNS, ["number"], _SYNONYMS):
        rows.append((line, row))
        if len(rows) > MOST_ROWS:
            raise InvalidValueError(f"{file}: more than the limit of {MOST_ROWS:,} rows")
    if not rows:
        raise InvalidValueError(f"{file}: it lists nobody")
    order = order or order_of(row.get(column, "") for _, row in rows for column in ("starts", "expires"))
    return PeopleSheet(file, rows, DateStyle(order, of_spreadsheet=True))


def detail_cells(row: Mapping[str, str], is_known: bool) -> dict[str, str | None]:
    """A row's cells as arguments for `parse_details`, with None for each that leaves the stored value as it is."""
    cells = {name: row.get(name) for name in _DETAILS}
    if cells["name"] is None and {"first name", "last name"} & row.keys():
        cells["name"] = f"{row.get('first name', '')} {row.get('last name', '')}"
    for name in ("starts", "expires", "unlock_s"):
        if is_placeholder(cells[name] or ""):
            cells[name] = None
    if is_known and not listed(cells["groups"] or ""):
        cells["groups"] = None
    # An empty cell must never lift a suspension or an expiry, or move someone into the group that may go everywhere.
    return {name: cell if name == "name" else (cell or "").strip() or None for name, cell in cells.items()}
