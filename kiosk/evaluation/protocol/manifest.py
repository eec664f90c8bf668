"""A corpus's list of clips, read as spreadsheets and people save it."""

from dataclasses import dataclass
from pathlib import Path

from kiosk.domain.errors import KioskError
from kiosk.files.sheets import read_rows
from kiosk.text.names import label
from kiosk.text.numbers import parse_digits

_COLUMNS = ("path", "person", "phrase", "session", "kind", "split", "sex", "digits")
_SPLITS = {"": "", "enroll": "enroll", "enrol": "enroll", "test": "test", "background": "background"}
_SEXES = {"": "", "f": "f", "female": "f", "woman": "f", "m": "m", "male": "m", "man": "m"}
_ATTACKS = ("print", "photo", "replay", "attack", "spoof", "noise")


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
    for line, row in read_rows(path, _COLUMNS, ("path", "person")):
        where = f"{path}, line {line}"
        labels = {column: label(row.get(column, "")) for column in _COLUMNS}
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
