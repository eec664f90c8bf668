"""A new set of background models, with the calibration that goes with it."""

from collections.abc import Sequence
from dataclasses import replace

from kiosk.decision.calibration import Calibration
from kiosk.domain.errors import KioskError
from kiosk.evaluation.protocol.conditions import parse_named
from kiosk.evaluation.protocol.observations import Corpus
from kiosk.experts.background import Background
from kiosk.experts.catalogue import EXPERTS
from kiosk.experts.comparators import Comparators
from kiosk.training.background_fitting import fit_background
from kiosk.training.calibration_fitting import fit_calibration, fit_synchrony
from kiosk.training.comparisons import compare, compare_dubs

# Each fault appears once, so that its effect on the scores can be measured.
CALIBRATED_IN = parse_named("dark+15,blur+5,covered+10")


def refit(
    base: tuple[Background, Calibration], population: Sequence[Corpus], labelled: Sequence[Corpus], seed: int
) -> tuple[Background, Calibration]:
    """Fit the models to `population` and calibrate on `labelled`. What neither is enough for stays as in `base`."""
    background, calibration = base
    people = [person for corpus in population for person in corpus.by_person()]
    parts = fit_background(people, seed) if people else {}
    if not parts:
        raise KioskError("too little speech, and too few faces, to fit any background model")
    background = replace(background, **parts)
    if "voice" in parts:  # the thresholds of the old voice models say nothing of the new
        kept = tuple(calibrator for calibrator in calibration.voice if calibrator.is_network)
        calibration = calibration.model_copy(update={"voice": kept})
    if dubs := [found for corpus in labelled if (found := compare_dubs(corpus))]:
        calibration = calibration.model_copy(update={"synchrony": fit_synchrony(dubs)})
    comparators = Comparators(background, EXPERTS)
    return background, fit_calibration(
        [compare(corpus, comparators) for corpus in labelled], background.fingerprint, calibration
    )
