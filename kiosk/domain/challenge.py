"""The digits that a person is asked to read."""

import random
import secrets
from dataclasses import dataclass

LENGTH = 5
GUIDED_READINGS = 6  # three of each digit


@dataclass(frozen=True)
class Pace:
    """How long the door waits."""

    begin_s: float  # for the first word
    pause_s: float  # at least, in a silence
    answer_s: float  # from when the digits are shown to the end of the last


USUAL, UNHURRIED = Pace(8, 0, 15), Pace(15, 4, 30)


@dataclass(frozen=True)
class Question:
    """What a person is asked to say."""

    digits: str  # may be empty
    phrase: bool | None = None  # whether their phrase comes first; None leaves that to them


def new_prompt() -> str:
    """Fresh digits. Each of the 100,000 strings is as likely as another, which is what bounds a lucky pass."""
    return f"{secrets.randbelow(10**LENGTH):0{LENGTH}}"


def enrolment_prompts(rng: random.Random) -> list[str]:
    """The prompts of an enrolment. Each two hold every digit once, so each is read among different neighbours."""
    digits = "".join("".join(rng.sample("0123456789", 10)) for _ in range(GUIDED_READINGS * LENGTH // 10))
    return [digits[start : start + LENGTH] for start in range(0, len(digits), LENGTH)]
