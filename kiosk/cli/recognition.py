"""`kiosk enroll` and `kiosk identify`."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli.output import BAD_INPUT, NOT_GRANTED, complain, printable
from kiosk.domain.errors import KioskError, RecordingError
from kiosk.domain.person import CONSENT_TEXT, clean_name


def enroll(
    name: str,
    clips: Annotated[list[Path], typer.Argument(help="Three or more recordings of the person speaking.")],
    consent: Annotated[bool, typer.Option("--consent", help=f"The person has agreed to: {CONSENT_TEXT}")] = False,
    phrase: Annotated[bool, typer.Option("--phrase", help="All the recordings have the same words.")] = False,
) -> None:
    """Enrol a person from recordings, and print their member number and PIN."""
    if not consent:
        raise KioskError("nobody is enrolled without their consent; once they have given it, add --consent")
    name = clean_name(name)

    from kiosk.capture.recording import Recording
    from kiosk.domain.settings import load_settings
    from kiosk.engine.enrolment import check_count
    from kiosk.engine.recogniser import Recogniser
    from kiosk.engine.recordings import read_take
    from kiosk.engine.site import Site
    from kiosk.features.vision import Vision

    check_count(len(clips))
    for clip in clips:
        Recording(clip).check()
    recogniser = Recogniser(Site(load_settings()))
    vision = Vision(recogniser.networks)
    takes = [(str(clip), read_take(clip, vision).observe(recogniser.networks)) for clip in clips]
    person, pin = recogniser.enrol(name, takes, phrase)
    typer.echo(f"Enrolled {person.name} as member {person.number}, with PIN {pin}.")


def identify(
    clips: Annotated[list[str], typer.Argument(help="Recordings, each judged on its own.")],
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON for each recording.")] = False,
    claim: Annotated[str | None, typer.Option(help="Verify this member, by name or number.")] = None,
) -> None:
    """Decide on recordings as the door would. Nothing is opened or logged."""
    from kiosk.domain.settings import load_settings
    from kiosk.domain.wording import EXPLANATIONS
    from kiosk.engine.recogniser import Recogniser
    from kiosk.engine.recordings import read_take
    from kiosk.engine.report import json_line
    from kiosk.engine.site import Site
    from kiosk.features.vision import Vision

    site = Site(load_settings())
    claimed = None if claim is None else site.roster.find(claim).number
    recogniser = Recogniser(site)
    vision = Vision(recogniser.networks)
    status = 0
    for clip in clips:
        try:
            decision, _ = recogniser.identify(read_take(Path(clip), vision), claimed)
        except RecordingError as error:
            complain(error)
            status = BAD_INPUT
            continue
        names = recogniser.names
        if as_json:
            typer.echo(json_line(clip, decision, names))
        else:
            detail = EXPLANATIONS[decision.reason].lower() if decision.person is None else names[decision.person]
            typer.echo(f"{printable(clip)}: {decision.outcome}: {detail}")
        if decision.person is None:
            status = max(status, NOT_GRANTED)
    raise typer.Exit(status)
