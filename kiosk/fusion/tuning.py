"""The free parameters of Erzin's fusion rules."""

from kiosk.models.normal import Fitted, Positive, Share


class Tuning(Fitted):
    """`kiosk fit cascade` fits these. The defaults of κ are the paper's, and those of the thresholds are by hand."""

    kappa: Positive = 1.25  # κ of eq. 12, for ordering the cascade
    rws_kappa: Positive = 0.65  # κ for reliability-weighted sums
    threshold: Share = 0.3  # τ of eq. 3: a best score at or above it accepts
    confidence_bars: tuple[Share, Share] = (0.3, 0.3)  # τ1 and τ2: the confidence at which a classifier decides
