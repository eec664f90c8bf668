"""A whole door at work, with no window: its controller, its supervisor, its attempts and its button."""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from kiosk.capture.button import Button
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Settings
from kiosk.door.clock import Clock, system_clock
from kiosk.door.service import DoorService
from kiosk.runtime.pulse import Pulse
from kiosk.runtime.supervisor import Supervisor
from kiosk.store.site import Site

if TYPE_CHECKING:
    from kiosk.runtime.runner import AttemptRunner

MakeRunner: TypeAlias = Callable[[DoorService], "AttemptRunner"]

_READ_ON_LOADING = ("camera", "microphone", "sound_delay_s", "button", "rule", "false_accept_rate")


class RunningDoor:
    """PINs, orders and open hours work as soon as it is made. Biometrics work once `load` has returned.

    `pressed` is called, on the button's thread, for each press of the external button. `make_runner` stands in for the
    runner on the camera and microphone that the settings name.
    """

    def __init__(
        self,
        site: Site,
        pressed: Callable[[], object] = lambda: None,
        make_runner: MakeRunner | None = None,
        clock: Clock = system_clock,
    ) -> None:
        self.site = site
        self.runner: AttemptRunner | None = None
        self.failure: str | None = None  # why the runner could not be loaded
        self._pressed, self._make_runner = pressed, make_runner or self._runner_on_own_devices
        self._button: Button | None = None
        self.service = DoorService(site.store, clock)
        self.supervisor = Supervisor(
            site.store, self.service, lambda: [*self.problems, *self.button_problems], self._pulse
        )
        self.supervisor.start()

    @property
    def problems(self) -> list[str]:
        """What keeps biometrics from working."""
        if runner := self.runner:
            return runner.pipeline.problems
        return [self.failure] if self.failure else []

    @property
    def button_problems(self) -> list[str]:
        button = self._button
        return [button.problem] if button and button.problem else []

    @property
    def ready(self) -> bool:
        """Whether an attempt on biometrics can begin."""
        runner = self.runner
        return runner is not None and runner.pipeline.picture is not None and not self.problems

    def load(self) -> None:
        """Open the button and the devices, and load the models, in place of any earlier ones. It takes seconds.

        If it raises a `KioskError`, the cause stays among the `problems`, and the rest of the door goes on.
        """
        self._close_devices()
        self.failure = None
        if port := self.site.settings.button:
            self._button = Button(port, self._pressed)
        try:
            self.runner = self._make_runner(self.service)
        except KioskError as error:
            self.failure = str(error)
            raise
        gc.freeze()  # or each full collection would stall every thread, in looking over a large gallery

    def needs_loading_again(self, earlier: Settings) -> bool:
        """Whether the settings differ from `earlier` in one that only `load` reads."""
        return any(getattr(earlier, name) != getattr(self.site.settings, name) for name in _READ_ON_LOADING)

    def close(self) -> None:
        """End any unlock first, since a device may take seconds to close. The site stays open."""
        self.service.close()
        self.supervisor.stop()
        self._close_devices()

    def _close_devices(self) -> None:
        runner, self.runner = self.runner, None
        button, self._button = self._button, None
        if button:
            button.close()
        if runner:
            runner.pipeline.close()

    def _pulse(self) -> Pulse | None:
        runner = self.runner
        return runner.pulse() if runner else None

    def _runner_on_own_devices(self, service: DoorService) -> "AttemptRunner":
        # These imports take seconds, for which the PIN must not wait.
        from kiosk.capture.devices import choose_devices
        from kiosk.runtime.runner import AttemptRunner

        settings = self.site.settings
        return AttemptRunner(self.site, service, choose_devices(settings.camera, settings.microphone))
