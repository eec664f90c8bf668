"""Attempts and reliability over a period, under the advice that follows from them."""

from collections.abc import Callable, Sequence
from datetime import date

import numpy as np
from PySide6.QtWidgets import QWidget

from kiosk.admin.explanation import OUTCOME_WORDS
from kiosk.admin.log_search import Search
from kiosk.admin.trends import Trends, trends
from kiosk.domain.decision import Outcome
from kiosk.store.statistics import Day, Hour
from kiosk.store.transaction import DOOR
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.dashboard.chart import MODALITIES, Chart
from kiosk.ui.theme import Tone

_MOST_BARS, _MOST_TICKS = 60, 7
_MOST_DOORS = 8  # the least reliable
_MOST_ADVICE = 8


class TrendsView(QWidget):
    def __init__(self, backend: Backend, search: Callable[[], Search]) -> None:
        super().__init__()
        self._backend, self._search = backend, search
        self.advice, self.total = theme.label(), theme.label(role="heading")
        outcomes = {OUTCOME_WORDS[outcome].lower(): theme.OUTCOME_TONES[outcome] for outcome in Outcome}
        self.days = Chart("Attempts", outcomes, top=None, bars=True)
        self.hours = Chart("Reliability by hour of day", MODALITIES, bars=True)
        self.doors = Chart("By door", MODALITIES, bars=True)
        below = theme.row(self.hours, self.doors, spacing=20)
        below.setStretch(0, 2)
        below.setStretch(1, 1)
        layout = theme.column(self.total, self.advice, self.days, below)
        for index in (2, 3):
            layout.setStretch(index, 1)
        self.setLayout(theme.page(theme.card(theme.column(theme.scrolled(theme.framed(layout))))))

    def refresh(self) -> None:
        site, search = self._backend.site, self._search()
        self._backend.office.run(
            lambda: trends(site, search.scope(site.store.directory())),
            self._show,
            lambda error: self._show(Trends([], [], [theme.sentence(error)])),
        )

    def _show(self, found: Trends) -> None:
        attempts = sum(day.attempts for day in found.days)
        refused = sum(day.attempts for day in found.days if day.outcome != Outcome.GRANTED)
        self.total.setText(f"{attempts:,} attempts, of which {refused:,} did not open" if attempts else "No attempts")
        advice = [f"! {words}" for words in found.advice[:_MOST_ADVICE]]
        self.advice.setText("\n".join(advice) or "The traces call for no change.")
        theme.tint(self.advice, Tone.UNSURE if advice else Tone.MUTED)
        self._show_days(found.days)
        hours = sorted({row.hour for row in found.hours})
        _show_means(self.hours, hours, [[row for row in found.hours if row.hour == hour] for hour in hours])
        first, last = min([7, *hours]), max([18, *hours])
        self.hours.ticks(
            {hour: f"{hour:02}:00" for hour in range(first + first % 2, last + 1, 2)}, first - 0.7, last + 0.7
        )
        by_door: dict[int, list[Hour]] = {}
        for row in found.hours:
            by_door.setdefault(row.door, []).append(row)
        shown = sorted(sorted(by_door, key=lambda door: _mean(by_door[door], "face"))[:_MOST_DOORS])
        _show_means(self.doors, range(len(shown)), [by_door[door] for door in shown])
        doors = [self._backend.supervisor.site.get(DOOR, number) for number in shown]
        self.doors.ticks({at: door.name[:14] for at, door in enumerate(doors) if door}, -0.8, len(doors) - 0.2)

    def _show_days(self, days: Sequence[Day]) -> None:
        """Over a long period, a bar is several days."""
        ordinals = [row.day.toordinal() for row in days] or [date.min.toordinal() + _MOST_TICKS]
        first, last = min(*ordinals, max(ordinals) - 6), max(ordinals)
        step = (last - first) // _MOST_BARS + 1
        starts = np.arange(first, last + 1, step)
        bottoms = np.zeros(len(starts))
        for outcome in Outcome:
            own = [row for row in days if row.outcome == outcome]
            places = np.array([(row.day.toordinal() - first) // step for row in own], int)
            heights = np.bincount(places, [row.attempts for row in own], len(starts))
            self.days.bar(OUTCOME_WORDS[outcome].lower(), starts, heights, 0.8 * step, bottoms)
            bottoms = bottoms + heights
        labelled = starts[:: (len(starts) - 1) // _MOST_TICKS + 1] if days else ()
        self.days.ticks({int(day): f"{date.fromordinal(day):%d %b}" for day in labelled}, first - step, last + step)
        top = max(int(bottoms.max()), 1)
        self.days.plot.setYRange(0, top, padding=0.06)
        self.days.plot.getAxis("left").setTicks([[(value, str(value)) for value in (0, top // 2, top)]])


def _show_means(chart: Chart, places: Sequence[int], groups: Sequence[Sequence[Hour]]) -> None:
    for index, name in enumerate(MODALITIES):
        chart.bar(name, np.array(places) + 0.26 * (index - 1), [_mean(rows, name) for rows in groups], 0.24)


def _mean(rows: Sequence[Hour], modality: str) -> float:
    return float(sum(getattr(row, modality) * row.attempts for row in rows) / sum(row.attempts for row in rows))
