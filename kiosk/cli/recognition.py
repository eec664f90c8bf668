"""`kiosk enroll` and `kiosk identify`."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli.common import ACTOR, opened
from kiosk.cli.output import BAD_INPUT, NOT_GRANTED, complain, naming, printable
from kiosk.cli.people import Expires, Groups, Starts, Visitor, switch
from kiosk.domain.challenge import Question
from kiosk.domain.errors import DoubtfulFaceError, KioskError, RecordingError
from kiosk.text.consent import CONSENT_TEXT, LEARNING_CONSENT_TEXT
from kiosk.text.names import clean_name
from kiosk.text.numbers import parse_digits


def enroll(
    name: str,
    clips: Annotated[list[Path], typer.Argument(help="Three or more recordings of the person speaking.")],
    consent: Annotated[bool, typer.Option("--consent", help=f"The person has agreed to: {CONSENT_TEXT}")] = False,
    consent_to_learning: Annotated[
        bool, typer.Option("--consent-to-learning", help=f"The person has agreed to: {LEARNING_CONSENT_TEXT}")
    ] = False,
    phrase: Annotated[bool, typer.Option("--phrase", help="All the recordings have the same words.")] = False,
    digits: Annotated[
        list[str] | None,
        typer.Option(metavar="CLIP=37194", help="A recording of five digits. Give six, with each digit three times."),
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Enrol a member, in place of what they had; their number and PIN stay.")
    ] = False,
    second_look: Annotated[
        bool, typer.Option("--second-look", help="Add to a member's enrolment, as with glasses on or off.")
    ] = False,
    override: Annotated[
        bool, typer.Option("--override", help="Even if the face seems another member's: for twins.")
    ] = False,
    namesake: Annotated[
        bool, typer.Option("--namesake", help="Not the member of this name who has only a PIN.")
    ] = False,
    groups: Groups = None,
    starts: Starts = None,
    expires: Expires = None,
    visitor: Visitor = None,
) -> None:
    """Enrol a person from recordings, and print their member number and PIN."""
    if not consent:
        raise KioskError("nobody is enrolled without their consent; once they have given it, add --consent")
    if second_look and (again or digits):
        raise KioskError("--second-look adds takes of the phrase, so it goes with neither --again nor --digits")
    again |= second_look
    name = name if again else clean_name(name)
    readings = [_reading(text) for text in digits or ()]

    from kiosk.admin.details import check_newcomer
    from kiosk.admin.enrolment import add_look, enrol
    from kiosk.capture.recording import Recording
    from kiosk.features.vision import Vision
    from kiosk.recognition.enrolment import EnrolmentSamples, Labelled, check_count, check_digits
    from kiosk.recognition.recogniser import Recogniser
    from kiosk.recognition.recordings import read_sample
    from kiosk.text.changes import parse_details

    check_count(len(clips))
    check_digits([said for said, _ in readings])
    for clip in (*clips, *(clip for _, clip in readings)):
        Recording(clip).check()
    with opened() as site:
        member = site.roster.find(name) if again else None
        waiting = [p.number for p in site.roster.everyone() if not p.takes and p.name.casefold() == name.casefold()]
        if waiting and not (again or namesake):
            raise KioskError(
                f"{name} is member {waiting[0]}, with no biometrics; add --again to enrol them, or --namesake"
            )
        if member and member.same_phrase and not (phrase or second_look):
            typer.echo("Without --phrase, the phrase experts will no longer judge this person.", err=True)
        if member and member.second_look and not second_look:
            typer.echo("This replaces their second look too; add it again with --second-look.", err=True)
        if member and member.learning_consent and not consent_to_learning:
            typer.echo("Without --consent-to-learning, the door will no longer learn from this person.", err=True)
        details = parse_details(name, groups, starts, expires, visitor=switch(visitor))
        if member and details != parse_details(name):
            raise KioskError("a member keeps their groups and dates; change them with kiosk people edit")
        if member is None:
            check_newcomer(site.store, details)
        recogniser = Recogniser(site)
        vision = Vision(recogniser.networks)

        def taken(clip: Path, with_digits: bool = False) -> Labelled:
            return str(clip), recogniser.observe(read_sample(clip, vision, with_digits))

        takes = EnrolmentSamples(
            list(map(taken, clips)), phrase, [(said, taken(clip, True)) for said, clip in readings]
        )
        agreed = LEARNING_CONSENT_TEXT if consent_to_learning else ""
        try:
            if member and second_look:
                add_look(recogniser, member, takes, ACTOR, override, learning_consent=agreed)
                typer.echo(f"Added a second look of {member.name} (member {member.number}).")
                return
            person, pin = enrol(recogniser, member or details, takes, ACTOR, override, learning_consent=agreed)
        except DoubtfulFaceError as error:
            raise KioskError(f"{error}; if that is as it should be, as for a twin, add --override") from error
    ending = f", with PIN {pin}" if pin else "; the PIN is unchanged"
    whom = f"{person.name} again" if member and member.takes else person.name
    typer.echo(f"Enrolled {whom} as member {person.number}{ending}.")
    if not readings and site.settings.asks_digits:
        typer.echo("The door asks for digits: until this person enrols them too, they need their PIN there.", err=True)


def _reading(text: str) -> tuple[str, Path]:
    clip, _, digits = text.rpartition("=")
    if not clip:
        raise KioskError(f"--digits {text}: give the recording and its digits, like take.mp4=37194")
    with naming(clip):
        return parse_digits(digits), Path(clip).expanduser()


def identify(
    clips: Annotated[list[str], typer.Argument(help="Recordings, each judged on its own.")],
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON for each recording.")] = False,
    claim: Annotated[str | None, typer.Option(help="Verify this member, by name or number.")] = None,
    challenge: Annotated[
        str | None, typer.Option(metavar="DIGITS", help="The five digits that each recording must end with.")
    ] = None,
) -> None:
    """Say who is in each recording, as the door would. No access rule is applied, and nothing is opened or logged."""
    with naming("--challenge"):
        digits = None if challenge is None else parse_digits(challenge)

    from kiosk.admin.json_line import json_line
    from kiosk.features.vision import Vision
    from kiosk.recognition.recogniser import Recogniser
    from kiosk.recognition.recordings import read_sample
    from kiosk.text.wording import EXPLANATIONS

    with opened() as site:  # from here on, this machine's own copy is enough
        claimed = None if claim is None else site.roster.find(claim).number
    recogniser = Recogniser(site)
    vision = Vision(recogniser.networks)
    status = 0
    for clip in clips:
        try:
            take = read_sample(Path(clip), vision, with_digits=digits is not None)
            decision = recogniser.identify(take, claimed, Question(digits) if digits else None)
        except RecordingError as error:
            complain(error)
            status = BAD_INPUT
            continue
        if not (take.sights and len(take.mel)):
            complain(f"{clip}: it holds no {'sound' if take.sights else 'picture'}")
        names = site.roster.names()
        if as_json:
            typer.echo(json_line(clip, decision, names))
        else:
            detail = EXPLANATIONS[decision.reason].lower() if decision.person is None else names[decision.person]
            typer.echo(f"{printable(clip)}: {decision.outcome}: {detail}")
        if decision.person is None:
            status = max(status, NOT_GRANTED)
    raise typer.Exit(status)
