"""Orders from the command line to the program that runs the door, as files in the site's private folder.

Whoever deletes an order's file owns it: the door, which then carries it out once, or the sender, who has given up.
"""

import logging
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import UNLOCK_WITHIN_S
from kiosk.door.events import Order
from kiosk.files.private import write_private
from kiosk.text.messages import file_problem

_FOLDER = "orders"
_ANSWER_WITHIN_S = 20
_LOOK_EVERY_S = 0.02
_ORDER = TypeAdapter(Order)
_log = logging.getLogger(__name__)


def leave(home: Path, order: Order) -> None:
    """Wait until the door has carried it out. Raises with the door's own words if it has not."""
    file = home / _FOLDER / f"{secrets.token_hex(8)}.order"
    answer, started_s = file.with_suffix(".answer"), time.monotonic()
    try:
        write_private(file, _ORDER.dump_json(order))
    except OSError as error:
        raise KioskError(f"the order could not be left, so nothing was done: {file_problem(error, home)}") from error
    while not answer.exists():
        waited_s = time.monotonic() - started_s
        if waited_s > UNLOCK_WITHIN_S and _take(file):
            raise KioskError("the program that runs this door did not take the order, so nothing was done")
        if waited_s > _ANSWER_WITHIN_S:
            raise KioskError("the program that runs this door took the order, and has not said how it went")
        time.sleep(_LOOK_EVERY_S)
    failure = answer.read_text("utf-8")
    answer.unlink()
    if failure:
        raise KioskError(failure)


def collect(home: Path) -> Iterator[tuple[Order, "Future[None]"]]:
    """The waiting orders, each with the future by which its sender is answered."""
    for file in sorted((home / _FOLDER).glob("*.order")):
        try:
            text = file.read_bytes()
            if _take(file):
                answer = Future[None]()
                answer.add_done_callback(partial(_write_answer, file.with_suffix(".answer")))
                yield _ORDER.validate_json(text), answer
        except (OSError, ValidationError) as error:
            _log.error("an order could not be read: %s", error)


def _take(file: Path) -> bool:
    try:
        file.unlink()
    except FileNotFoundError:
        return False
    return True


def _write_answer(file: Path, answer: "Future[None]") -> None:
    """It is empty for success."""
    error = answer.exception()
    try:
        write_private(file, b"" if error is None else (str(error) or repr(error)).encode())
    except OSError as failure:
        _log.error("an order could not be answered: %s", failure)
