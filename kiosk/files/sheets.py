"""CSV files: read as spreadsheets and people save them, and written so that no cell runs as a formula."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TextIO, TypeAlias

from charset_normalizer import from_bytes

from kiosk.domain.errors import (
    InvalidValueError,
)
from kiosk.text.messages import file_problem
from kiosk.text.names import label

Cell: TypeAlias = str | int | float | None

LARGEST_BYTES = 50_000_000
_TITLE_ROWS = 30


def read_rows(
    path: Path, columns: Collection[str], needed: Sequence[str], synonyms: Mapping[str, str] | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row under the first header that has the `needed` columns, with its line. A short row has empty cells."""

    def names(cells: Sequence[str]) -> list[str]:
        plain = (label(cell.replace("_", " ").replace("-", " ")).strip(".:*") for cell in cells)
        return [(synonyms or {}).get(name, name) for name in plain]

    line = 0
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise InvalidValueError(f"{path}: larger than the limit of {LARGEST_BYTES // 10**6} MB")
        text = str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
        for separator in ",;\t|":
            read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
            source = io.StringIO(text, newline="")
            for _, cells in zip(range(_TITLE_ROWS), titles := read(source), strict=False):
                if set(needed) <= set(header := names(cells)):
                    if twice := [column for column in columns if header.count(column) > 1]:
                        raise InvalidValueError(
                            f"{path}, line {titles.line_num}: the header has the column {twice[0]} twice"
                        )
                    line = titles.line_num
                    for row in (body := read(source, strict=True)):  # or a quote left open would swallow the rest
                        line = titles.line_num + body.line_num
                        if any(map(str.strip, row)) and names(row) != header:
                            yield line, _named(f"{path}, line {line}", header, row)
                    return
    except OSError as error:
        raise InvalidValueError(file_problem(error, path)) from error
    except csv.Error as error:
        raise InvalidValueError(f"{path}, line {line + 1}: not CSV; is a quote left open? ({error})") from error
    noun = "columns" if len(needed) > 1 else "column"
    raise InvalidValueError(f"{path}: no header row with the {noun} {' and '.join(needed)}")


def write_rows(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    def inert(cell: Cell) -> Cell:
        risky = isinstance(cell, str) and (cell.lstrip().startswith(("=", "+", "-", "@")) or cell[:1] in ("\t", "\r"))
        return f"'{cell}" if risky else cell

    # Text is quoted, or a spreadsheet that splits at semicolons would start a new cell inside it.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(file).writerow(header)
    writer.writerows(map(inert, row) for row in rows)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        write_rows(file, header, rows)


def _named(where: str, header: list[str], row: list[str]) -> dict[str, str]:
    if any(map(str.strip, row[len(header) :])):
        raise InvalidValueError(
            f"{where}: more cells than the header has; put quotes around a value with a separator in it"
        )
    return dict(zip(header, [*row, *[""] * len(header)], strict=False))
