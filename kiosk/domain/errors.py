"""Ways in which work ends early."""

from collections.abc import Sequence


class KioskError(Exception):
    """Bad input or a broken set-up; the message is one line that names the cause."""

    lines: Sequence[str] = ()  # where there are several causes, like the rows of a file


class InvalidValueError(KioskError):
    """A value is malformed or out of range, whatever the site holds."""


class NotFoundError(KioskError):
    """The site has no such member, door, group or other record."""


class ConflictError(KioskError):
    """The change does not fit what the site holds: a record is still in use, say, or a name is ambiguous."""


class AlreadyExistsError(ConflictError):
    """The name is taken."""


class StaleError(KioskError):
    """What the change was based on has changed meanwhile. Reading it again and repeating the change may succeed."""


class NotSignedInError(KioskError):
    """An operator's name, password or recovery code is wrong, or they have been signed out."""


class UnavailableError(KioskError):
    """A database, a device or a file that the work needs cannot be used at present."""


class CancelledError(Exception):
    """The person walked away while a sample was being captured."""


class RecordingError(InvalidValueError):
    """A file that cannot be used as a recording."""


class DeviceError(UnavailableError):
    """A camera or microphone that is missing, busy or has gone silent."""


class MisreadError(InvalidValueError):
    """A sample for enrolment does not hold the digits that it should."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position  # among the samples of digits


class DoubtfulFaceError(ConflictError):
    """The face in an enrolment seems another member's, or not this one's. An operator may go ahead all the same."""
