"""The background models and the calibration that belongs to them."""

from pathlib import Path
from zipfile import BadZipFile

from pydantic import TypeAdapter, ValidationError

from kiosk.decision.calibration import CALIBRATION_FILE, Calibration, Correction, SiteCorrections, check_networks
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Settings
from kiosk.experts.background import BACKGROUND_FILE, Background
from kiosk.experts.catalogue import NETWORK_EXPERTS, network_identities
from kiosk.files.arrays import to_bytes
from kiosk.files.private import write_private
from kiosk.text.messages import file_problem

CORRECTIONS_FILE = "corrections.json"
# Release 0.2 wrote the corrections alone, without the networks that they were measured with.
_CORRECTIONS: TypeAdapter[SiteCorrections | dict[str, Correction]] = TypeAdapter(
    SiteCorrections | dict[str, Correction]
)


def load_fitted(folder: Path) -> tuple[Background, Calibration]:
    try:
        background, calibration = Background.load(folder), Calibration.load(folder)
    except OSError as error:
        raise KioskError(file_problem(error, folder)) from error
    except (ValueError, TypeError, EOFError, BadZipFile) as error:
        raise KioskError(f"{folder}: the background models or their calibration are damaged") from error
    if calibration.background != background.fingerprint:
        raise KioskError(f"{folder}: the calibration was fitted to other background models")
    calibrated = set(calibration.members).union(*(each.weights for each in (*calibration.face, *calibration.voice)))
    check_networks(calibration.networks, calibrated, folder / CALIBRATION_FILE, "fit the folder again")
    return background, calibration


def site_fitted(settings: Settings) -> tuple[Background, Calibration]:
    """With the corrections that `kiosk calibrate` has made for this site."""
    background, calibration = load_fitted(settings.fitted)
    return background, calibration.corrected(load_corrections(settings.home))


def load_corrections(home: Path) -> dict[str, Correction]:
    file, remedy = home / CORRECTIONS_FILE, "delete it, and run kiosk calibrate again"
    if not file.exists():
        return {}
    try:
        stored = _CORRECTIONS.validate_json(file.read_bytes())
    except ValidationError as error:
        raise KioskError(f"{file}: it is damaged; {remedy}") from error
    if isinstance(stored, dict):
        # Its networks had other thresholds, so lowering today's by as much would be too lax.
        kept = {name: _not_lower(found) if name in NETWORK_EXPERTS else found for name, found in stored.items()}
        stored = SiteCorrections(by_calibrator=kept)
    check_networks(stored.networks, stored.by_calibrator, file, remedy)
    return dict(stored.by_calibrator)


def _not_lower(correction: Correction) -> Correction:
    level = max(correction.level, 0)
    return Correction(level=level, bar=max(correction.level + correction.bar, 0) - level)


def save_corrections(home: Path, corrections: dict[str, Correction]) -> None:
    stored = SiteCorrections(networks=network_identities(), by_calibrator=corrections)
    write_private(home / CORRECTIONS_FILE, stored.model_dump_json(indent=1).encode())


def save_fitted(folder: Path, background: Background, calibration: Calibration) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / BACKGROUND_FILE).write_bytes(to_bytes(background))
    (folder / CALIBRATION_FILE).write_text(calibration.model_dump_json(indent=1) + "\n")
