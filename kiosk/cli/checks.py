"""What `kiosk evaluate` does with --ablation, --attacks, --challenge and --voices."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

from kiosk.cli.common import show
from kiosk.cli.output import complain, naming
from kiosk.cli.studies import Study
from kiosk.decision.policy import VERIFIER
from kiosk.domain.assets import BABBLE
from kiosk.domain.errors import KioskError
from kiosk.evaluation.protocol.conditions import CLEAN
from kiosk.evaluation.protocol.digit_strings import readers_of
from kiosk.evaluation.protocol.folds import DoorFolds, galleries, rounds
from kiosk.evaluation.protocol.manifest import read_manifest
from kiosk.evaluation.protocol.observations import Corpus, tools
from kiosk.evaluation.protocol.prompts import hear_prompts
from kiosk.evaluation.protocol.sittings import casts, share_people
from kiosk.evaluation.studies.ablation import study_ablation
from kiosk.evaluation.studies.attacks import sexes_of, study_attacks
from kiosk.evaluation.studies.challenge import study_challenge
from kiosk.evaluation.studies.challenge_attacks import attack_challenge
from kiosk.evaluation.studies.chimeric import study_chimeras
from kiosk.evaluation.studies.other_days import OtherDays
from kiosk.experts.catalogue import NETWORK_EXPERTS
from kiosk.experts.comparators import Comparators
from kiosk.files.sheets import write_csv
from kiosk.recognition.matcher import Matcher

Rows: TypeAlias = Sequence[dict[str, Any]]


def ablation(study: Study, manifest: Path, phrase: bool) -> Rows:
    experiment = study.prepare(manifest, read_manifest(manifest), phrase, rehearse=False)
    if VERIFIER not in experiment.answering:
        raise KioskError(f"{manifest}: --ablation needs videos with sound")
    return study_ablation(experiment)


def attacks(study: Study, manifest: Path, phrase: bool, digits: Path | None) -> Rows:
    background, policy, networks = study.fitted[0], study.policy, study.observer.networks
    readers = {}
    if digits:
        spoken = read_manifest(digits)
        with naming(digits):
            readers = readers_of(spoken)
    else:
        complain("attacks on the challenge are left out: they need a corpus of digits, given with --voices")
    if networks is None:
        complain("the networks are not installed, so these are the figures of the built-in experts")
    corpus = study.observe(study.tested(manifest, read_manifest(manifest), phrase))
    door = DoorFolds(Matcher(background, policy, None), galleries(rounds(corpus.clips, phrase), study.seed))
    with naming(manifest):
        tallies = [
            (condition, tally)
            for condition in study.conditions
            for tally in study_attacks(corpus, door, study.observer, condition, phrase)
        ]
        if readers:
            films, babble = list(corpus.observations[CLEAN]), study.observer.noise or BABBLE
            found = attack_challenge(films, readers, background, policy, networks, babble, study.seed)
            tallies += [(CLEAN, tally) for tally in found]
    return [{"condition": str(condition), **tally.row} for condition, tally in tallies]


def challenge(study: Study, manifest: Path) -> Rows:
    if any(condition.video != "clean" for condition in study.conditions):
        raise KioskError("--challenge measures sound alone, so it takes no fault of the picture")
    clips = read_manifest(manifest)
    with naming(manifest):
        return study_challenge(clips, study.conditions, study.observer.noise, study.seed)


def chimeras(study: Study, manifest: Path, voices: Path) -> Rows:
    lists = read_manifest(manifest), read_manifest(voices)
    faces, heard = (study.observe(clips, study.conditions) for clips in lists)
    rows = study_chimeras(faces, heard, *study.fitted, study.observer.networks is not None, study.seed)
    complain(
        f"where a row says so, the people are chimeric: {rows[0]['voices']} voices repeat among the faces. Two who "
        "share a voice are never compared, and the intervals come from resampling voices"
    )
    return [*_door_rows(study, faces, heard), *(row for row in rows if row["condition"] in map(str, study.conditions))]


def _door_rows(study: Study, faces: Corpus, voices: Corpus) -> Rows:
    members = casts(faces.clips, voices.clips, study.seed)
    tried = list(dict.fromkeys(voice for cast in members for member in cast for _, voice in member.trials))
    if study.observer.networks is None or not tried:
        complain("the row door is left out: it takes the networks, and people in several sessions in both lists")
        return []
    background, sexes = study.fitted[0], sexes_of(list(voices.observations[CLEAN]))
    networks = tools(study.observer.networks)[0]
    matcher = Matcher(background, study.policy, networks, Comparators(background, NETWORK_EXPERTS))
    rows = []
    for condition in study.conditions:
        days = OtherDays(matcher, faces, voices, condition, hear_prompts(study.observer, tried, condition))
        rows.append(days.row(members, sexes, study.seed) | {"chimeric": not share_people(faces.clips, voices.clips)})
    return rows


def report(rows: Rows, as_json: bool, file: Path | None) -> None:
    """Rows of different systems may have different keys. As text, each set of keys gets a table of its own."""
    if file:
        columns = list(dict.fromkeys(key for row in rows for key in row))
        write_csv(file, columns, [[row.get(column) for column in columns] for row in rows])
    for table in [rows] if as_json else [list(alike) for _, alike in groupby(rows, key=list)]:
        show(table, as_json)
