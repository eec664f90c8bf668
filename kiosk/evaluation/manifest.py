"""A corpus's list of clips, read as spreadsheets and people save it."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from kiosk.domain.challenge import parse_digits
from kiosk.domain.errors import KioskError, file_problem

LARGEST_BYTES = 50_000_000
_COLUMNS = ("path", "person", "phrase", "session", "kind", "split", "sex", "digits")
_SPLITS = {"": "", "enroll": "enroll", "enrol": "enroll", "test": "test", "background": "background"}
_SEXES = {"": "", "f": "f", "female": "f", "woman": "f", "m": "m", "male": "m", "man": "m"}
_ATTACKS = ("print", "photo", "replay", "attack", "spoof", "noise")
_TITLE_ROWS = 30


@dataclass(frozen=True)
class Clip:
    path: Path
    person: str
    phrase: str = ""
    session: str = ""
    split: str = ""
    sex: str = ""
    digits: str = ""  # the string that is read


def read_manifest(path: Path) -> list[Clip]:
    """The clips of live people. Labels that differ only in case or spacing are the same label."""
    clips: dict[Path, tuple[int, Clip]] = {}
    for line, row in _rows(path):
        where = f"{path}, line {line}"
        labels = {column: _label(row.get(column, "")) for column in _COLUMNS}
        if labels["kind"] in _ATTACKS:
            continue
        for column in ("path", "person"):
            if not labels[column]:
                raise KioskError(f"{where}: the {column} is empty")
        if "\0" in row["path"]:
            raise KioskError(f"{where}: the path holds a NUL byte")
        if labels["split"] not in _SPLITS:
            raise KioskError(f"{where}: the split must be enroll, test or background, not {row['split']!r}")
        file = (path.parent / row["path"].strip().replace("\\", "/")).resolve()
        if labels["sex"] not in _SEXES:
            raise KioskError(f"{where}: the sex must be f, m or empty, not {row['sex']!r}")
        try:
            digits = labels["digits"] and parse_digits(labels["digits"])
        except KioskError as error:
            raise KioskError(f"{where}: {error}; a spreadsheet drops leading zeros unless the column is text") from None
        split, sex = _SPLITS[labels["split"]], _SEXES[labels["sex"]]
        clip = Clip(file, labels["person"], labels["phrase"], labels["session"], split, sex, digits)
        first, earlier = clips.setdefault(file, (line, clip))
        if earlier != clip:
            raise KioskError(f"{where}: {row['path']} is on line {first} too, with other labels")
    if not clips:
        raise KioskError(f"{path}: it lists no clip of a live person")
    dated = {clip.person for _, clip in clips.values() if clip.session}
    for line, clip in clips.values():
        if clip.person in dated and not clip.session:  # it might be from the sitting that it is tested against
            raise KioskError(f"{path}, line {line}: the session is empty, though this person's other clips have one")
    return [clip for _, clip in clips.values()]


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise KioskError(f"{path}: larger than the limit of {LARGEST_BYTES // 10**6} MB")
        text = str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
            for _, cells in zip(range(_TITLE_ROWS), reader, strict=False):
                header = [_label(cell) for cell in cells]
                if {"path", "person"} <= set(header):
                    for row in reader:
                        if any(map(str.strip, row)) and [_label(cell) for cell in row] != header:
                            yield reader.line_num, _named(f"{path}, line {reader.line_num}", header, row)
                    return
    except OSError as error:
        raise KioskError(file_problem(error, path)) from error
    except csv.Error as error:
        raise KioskError(f"{path}: not a CSV file ({error})") from error
    raise KioskError(f"{path}: no header row with the columns path and person")


def _named(where: str, header: list[str], row: list[str]) -> dict[str, str]:
    if twice := [column for column in _COLUMNS if header.count(column) > 1]:
        raise KioskError(f"{where}: the header has the column {twice[0]} twice")
    if any(map(str.strip, row[len(header) :])):
        raise KioskError(f"{where}: more cells than the header has; put quotes around a value with a separator in it")
    return dict(zip(header, row, strict=False))


def _label(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).replace("\0", "").casefold().split())
