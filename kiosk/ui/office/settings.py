"""This machine's devices and settings, beside what its camera and microphone give."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout

from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Challenge, Language, Theme
from kiosk.text.messages import as_odds
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.dashboard.what_if import LEVELS, RULES
from kiosk.ui.language import NAMES, Translated
from kiosk.ui.meters import LivePanel
from kiosk.ui.theme import Tone

_TYPED = {
    "camera": ("Camera", "A name, an index, or a stream's URL"),
    "microphone": ("Microphone", "The system's"),
    "sound_delay_s": ("Sound lags by, s", ""),
    "button": ("Button's serial port", "None"),
    "false_accept_rate": ("False accepts", ""),
    "rule": ("Rule", ""),
}
_CHOSEN: dict[str, tuple[str, dict[str, str]]] = {
    "challenge": (
        "The door asks for",
        {
            Challenge.ADAPTIVE: "Digits, and more if in doubt",
            Challenge.ON: "Phrase and digits",
            Challenge.ONLY: "Digits alone, once",
            Challenge.OFF: "Phrase alone: a replay opens",
        },
    ),
    "language": ("Language", {language: NAMES[language] for language in Language}),
    "theme": ("Colours", {choice: choice.capitalize() for choice in Theme}),
}
_SWITCHES = {"sounds": "A sound with each result", "spoken_prompts": "Speak the prompt and the digits"}


class SettingsPage(Translated):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.live = LivePanel(backend)
        self.boxes = {name: QComboBox(editable=name in _TYPED) for name in (*_TYPED, *_CHOSEN)}
        self.switches = {name: QCheckBox(words) for name, words in _SWITCHES.items()}
        form = QFormLayout()
        for name, box in self.boxes.items():
            title = (_TYPED.get(name) or _CHOSEN[name])[0]
            box.setAccessibleName(title)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            if line := box.lineEdit():
                line.setPlaceholderText(_TYPED[name][1])
            for value, words in _CHOSEN[name][1].items() if name in _CHOSEN else ():
                box.addItem(words, str(value))
            form.addRow(caption := theme.label(title, wrap=False), box)
            caption.setMinimumHeight(box.sizeHint().height() + 10)
        self.boxes["false_accept_rate"].addItems(LEVELS)
        self.boxes["rule"].addItems(RULES)
        for switch in self.switches.values():
            form.addRow(switch)
        self.message, self.save = theme.label(), theme.button("Save", primary=True)
        footer = theme.row(self.message, self.save)
        footer.setStretch(0, 1)
        side = theme.card(theme.column(theme.scrolled(theme.framed(form)), footer))
        self.setLayout(theme.page(theme.Split(self.live, side, 45, 50)))
        self.save.clicked.connect(self._save)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._fill()
            self._say("These are this machine's own.", Tone.MUTED)
            self._backend.office.run(_device_names, self._offer, lambda _: None)

    def _fill(self) -> None:
        settings = self._backend.site.settings
        for name, box in self.boxes.items():
            value = as_odds(settings.false_accept_rate) if name == "false_accept_rate" else getattr(settings, name)
            if box.isEditable():
                box.setEditText("" if value is None else str(value))
            else:
                box.setCurrentIndex(box.findData(str(value)))
        for name, switch in self.switches.items():
            switch.setChecked(getattr(settings, name))
        self._shown = self._values()

    def _offer(self, devices: dict[str, list[str]]) -> None:
        """List the devices by name, since a device's index can change."""
        for name, names in devices.items():
            box, typed = self.boxes[name], self.boxes[name].currentText()
            box.clear()
            box.addItems(names)
            box.setEditText(typed)

    def _values(self) -> dict[str, str]:
        values = {
            name: box.currentText().strip() if box.isEditable() else box.currentData()
            for name, box in self.boxes.items()
        }
        return values | {name: str(switch.isChecked()) for name, switch in self.switches.items()}

    def _save(self) -> None:
        changed = {name: value for name, value in self._values().items() if value != self._shown[name]}
        self._backend.office.run(lambda: self._backend.change_settings(changed), self._saved, self._refused)

    def _saved(self, _: None) -> None:
        self._fill()
        self._say("Saved.", Tone.GOOD)

    def _refused(self, error: KioskError) -> None:
        name, _, cause = str(error).partition(": ")
        self._say(
            f"Nothing was saved. {_TYPED[name][0]}: {cause}." if name in _TYPED else theme.sentence(error), Tone.BAD
        )

    def _say(self, words: str, tone: Tone) -> None:
        self.message.setText(words)
        theme.tint(self.message, tone)


def _device_names() -> dict[str, list[str]]:
    from kiosk.capture.camera import cameras
    from kiosk.capture.microphone import microphones

    return {"camera": list(cameras().values()), "microphone": list(dict.fromkeys(microphones().values()))}
