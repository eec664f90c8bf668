"""What every expert offers: it makes a template from samples, and compares a probe with templates."""

from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np

from kiosk.domain.feature_set import FeatureSet
from kiosk.domain.signals import Array

Template: TypeAlias = Mapping[str, Array]

NETWORKS = "networks"  # in a template made of embeddings, the key of the identities of the networks that made it
COHORT_FRAMES = 600  # frames drawn from the background for a synthetic person: about what an enrolment holds


class Expert(Protocol):
    """A biometric comparator. It is only given feature sets that meet the needs in its catalogue entry."""

    def enrol(self, takes: Sequence[FeatureSet]) -> Template:
        """One person's template, from the feature sets of their enrolment samples."""

    def score(self, feature_set: FeatureSet, templates: Sequence[Template]) -> Array:
        """(N,) scores of a probe, higher for a better match. Each score depends on its own template alone."""


@runtime_checkable
class Classifier(Expert, Protocol):
    """An expert whose scores say who the person is, and which may therefore stand in a fusion rule."""

    def sample(self, rng: np.random.Generator) -> Template:
        """The template of a synthetic person drawn from the background models, for the cohort."""


def stacked(templates: Sequence[Template], key: str) -> Array:
    """(N, ...) the array under `key` in each of N templates."""
    return np.stack([template[key] for template in templates])
