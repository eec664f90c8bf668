"""The report's plots, as SVG."""

import io
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from kiosk.domain.signals import Array
from kiosk.evaluation.protocol.kappa import KAPPAS
from kiosk.evaluation.protocol.metrics import interval
from kiosk.evaluation.studies.experiment import Result
from kiosk.evaluation.studies.reliability import CLASSIFIERS, ReliabilityStudy

_FAMILIES = {
    "Erzin et al.": ("adaptive-cascade", "A", "F", "ALms", "product", "modified-max"),
    "Chaudhari et al.": ("time-varying", "gmm-a", "gmm-v", "gmm-av", "fixed-weights"),
    "The door": ("kiosk", "face-texture", "voice-gmm", "face-net", "voice-net", "equal-sum"),
}
_COLOURS = ("#000000", "#e69f00", "#56b4e9", "#009e73", "#d55e00", "#cc79a7")
_DET_TICKS = (0.1, 1, 5, 20, 50, 80)


def det_curves(results: Sequence[Result]) -> str:
    """Of results in one condition."""
    figure, panels = _family_panels(results)
    for axes, systems in panels:
        for colour, (result,) in systems:
            far, frr = (ndtri(rates.clip(5e-4, 1 - 5e-4)) for rates in result.measurement.curve)
            axes.plot(far, frr, color=colour, label=f"{result.system}, {result.measurement.eer:.1%}")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ndtri(np.array(_DET_TICKS) / 100), list(map(str, _DET_TICKS)))
        axes.set(xlim=(-3.4, 1.3), ylim=(-3.4, 1.3), xlabel="strangers let in, %", ylabel="members refused, %")
    return _svg(figure)


def eer_against_snr(results: Sequence[Result]) -> str:
    """Of results that differ only in steady noise. Each family's fusion has its 95 % interval shaded."""
    ordered = sorted(
        results, key=lambda result: -np.inf if result.condition.snr_db is None else -result.condition.snr_db
    )
    figure, panels = _family_panels(ordered)
    for axes, systems in panels:
        for colour, own in systems:
            levels = ["clean" if r.condition.snr_db is None else f"{r.condition.snr_db:g}" for r in own]
            axes.plot(levels, [100 * r.measurement.eer for r in own], ".-", color=colour, label=own[0].system)
            if colour == _COLOURS[0]:
                low, high = 100 * np.array([interval(r.measurement.eer_draws) for r in own]).T
                axes.fill_between(levels, low, high, color=colour, alpha=0.1, linewidth=0)
        axes.set(xlabel="SNR, dB", ylabel="EER, %", ylim=(0, None))
    return _svg(figure)


def kappa_curves(sweeps: Mapping[str, Array]) -> str:
    figure, panels = _panels(len(sweeps))
    for axes, (title, rates) in zip(panels, sweeps.items(), strict=True):
        axes.plot(KAPPAS, 100 * rates, ".-", color=_COLOURS[0])
        axes.set(title=title, xlabel="κ", ylabel="mean EER, %", ylim=(0, 120 * rates.max() + 0.1))
    return _svg(figure)


def reliability_histograms(study: ReliabilityStudy) -> str:
    figure, panels = _panels(len(CLASSIFIERS), rows=2)
    bins = np.linspace(study.reliability.min(), study.reliability.max() + 1e-6, 31).tolist()
    for index, axes in enumerate(panels):
        rejecting, column = divmod(index, len(CLASSIFIERS))
        for true, colour in ((True, _COLOURS[2]), (False, _COLOURS[4])):
            chosen = study.reliability[
                (study.accepted[:, column] != rejecting) & (study.true[:, column] == true), column
            ]
            weights = np.full(len(chosen), 1 / max(len(chosen), 1))
            axes.hist(
                chosen, bins, weights=weights, color=colour, alpha=0.6, label=f"{str(true).lower()} ({len(chosen)})"
            )
        axes.set(
            title=f"{CLASSIFIERS[column]} {'rejects' if rejecting else 'accepts'}",
            xlabel="reliability R",
            ylabel="share",
        )
    return _svg(figure)


def _family_panels(results: Sequence[Result]) -> tuple[Figure, list[tuple[Axes, list[tuple[str, list[Result]]]]]]:
    """A panel for each family that has results, with each of its systems' colour and results."""
    families = {
        title: [
            (colour, own)
            for colour, name in zip(_COLOURS, names, strict=False)
            if (own := [r for r in results if r.system == name])
        ]
        for title, names in _FAMILIES.items()
    }
    families = {title: systems for title, systems in families.items() if systems}
    figure, panels = _panels(len(families))
    for axes, title in zip(panels, families, strict=True):
        axes.set_title(title)
    return figure, list(zip(panels, families.values(), strict=True))


def _panels(columns: int, rows: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure((4 * columns, 3.8 if rows == 1 else 2.6 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).ravel())


def _svg(figure: Figure) -> str:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize=8)
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "kiosk", "svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
