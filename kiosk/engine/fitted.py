"""The background models and the calibration that belongs to them."""

from pathlib import Path
from zipfile import BadZipFile

from kiosk.domain.arrays import to_bytes
from kiosk.domain.errors import KioskError, file_problem
from kiosk.experts.background import BACKGROUND_FILE, Background
from kiosk.fusion.calibration import CALIBRATION_FILE, Calibration


def load_fitted(folder: Path) -> tuple[Background, Calibration]:
    try:
        background, calibration = Background.load(folder), Calibration.load(folder)
    except OSError as error:
        raise KioskError(file_problem(error, folder)) from error
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise KioskError(f"{folder}: the background models or their calibration are damaged") from error
    if calibration.background != background.fingerprint:
        raise KioskError(f"{folder}: the calibration was fitted to other background models")
    return background, calibration


def save_fitted(folder: Path, background: Background, calibration: Calibration) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / BACKGROUND_FILE).write_bytes(to_bytes(background))
    (folder / CALIBRATION_FILE).write_text(calibration.model_dump_json(indent=1) + "\n")
