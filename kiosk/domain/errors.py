"""Ways in which work ends early."""

from collections.abc import Sequence


class KioskError(Exception):
    """Bad input or a broken set-up; the message is one line that names the cause."""

    lines: Sequence[str] = ()  # where there are several causes, like the rows of a file


class CancelledError(Exception):
    """The person walked away from a take."""


class RecordingError(KioskError):
    """A file that cannot be used as a recording."""


class DeviceError(KioskError):
    """A camera or microphone that is missing, busy or has gone silent."""


class MisreadError(KioskError):
    """A take for enrolment does not hold the digits that it should."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position  # among the takes of digits


class DoubtfulFaceError(KioskError):
    """The face in an enrolment seems another member's, or not this one's. An operator may go ahead all the same."""


def file_problem(error: OSError, path: object = None) -> str:
    """The file and the cause; `path` stands in where the system names no file."""
    name = error.filename or path
    return f"{name}: {str(error.strerror).lower()}" if name else str(error)
