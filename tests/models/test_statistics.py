import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA

from kiosk.models.gmm import Gmm, fit_gmm
from kiosk.models.hmm import Hmm, emissions
from kiosk.models.hmm_training import MapHmm, train_hmm
from kiosk.models.mllt import diagonalised, full_covariances, mllt
from kiosk.models.subspace import Subspace


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def mixture(rng, *leading, size=3):
    return Gmm(rng.dirichlet(np.ones(4)), rng.normal(size=(*leading, 4, size)), rng.uniform(0.5, 2, (4, size)))


def by_scipy(weights, means, covariances, frames):
    """(M, T)."""
    return np.array(
        [
            np.log(w) + multivariate_normal(m, c).logpdf(frames)
            for w, m, c in zip(weights, means, covariances, strict=True)
        ]
    )


def test_a_mixtures_likelihood_is_scipys(rng):
    gmm, frames = mixture(rng), rng.normal(size=(9, 3))
    expected = logsumexp(by_scipy(gmm.weights, gmm.means, gmm.variances, frames), axis=0)
    np.testing.assert_allclose(gmm.log_likelihood(frames), expected)


def test_map_moves_a_mean_by_the_share_of_evidence_and_leaves_an_unseen_one():
    gmm = Gmm(np.array([0.5, 0.5]), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    np.testing.assert_allclose(gmm.adapted(np.full((24, 1), 2.0), relevance=8).means, [[1.5], [100]])


def test_a_constant_feature_does_not_collapse_a_variance(rng):
    frames = np.c_[rng.normal(size=300), np.zeros(300)]
    assert np.isfinite(fit_gmm(frames, 2).log_likelihood(frames)).all()


def test_many_hmms_at_once_score_as_hmmlearn_scores_each(rng):
    gmm, frames = mixture(rng, 5, 6), rng.normal(size=(80, 3))
    stay = np.c_[rng.uniform(0.6, 0.95, (5, 5)), np.ones(5)]
    expected = []
    for means, own in zip(gmm.means, stay, strict=True):
        oracle = GMMHMM(6, 4)
        oracle.startprob_, oracle.transmat_ = np.eye(6)[0], np.diag(own) + np.diag(1 - own[:-1], 1)
        oracle.weights_, oracle.means_, oracle.covars_ = (
            np.stack([gmm.weights] * 6),
            means,
            np.stack([gmm.variances] * 6),
        )
        expected.append(oracle.score(frames))
    np.testing.assert_allclose(Hmm(stay, [gmm], [1]).log_likelihood([frames]), expected, rtol=1e-9)


def test_stream_weights_are_the_exponents_of_equation_20(rng):
    audio, lips, sound, motion = mixture(rng), mixture(rng, size=2), rng.normal(size=(5, 3)), rng.normal(size=(5, 2))
    a, v = (
        np.exp(by_scipy(g.weights, g.means, g.variances, x)).sum(axis=0) for g, x in ((audio, sound), (lips, motion))
    )
    np.testing.assert_allclose(np.exp(emissions([audio, lips], [0.7, 0.3], [sound, motion])), a**0.7 * v**0.3)


def test_training_learns_the_order_of_a_phrase_and_scores_as_hmmlearn_does(rng):
    def say(sounds):
        steps = np.repeat(sounds, rng.integers(8, 20, 6))[:, None]
        return [steps + rng.normal(0, 0.3, (len(steps), 1)), -steps + rng.normal(0, 0.3, (len(steps), 1))]

    prior, phrase = Gmm(np.ones(1), np.zeros((1, 1)), np.ones((1, 1))), [-3, 2, -1, 3, 0, -2]
    model = train_hmm([say(phrase) for _ in range(5)], [prior, prior], [0.7, 0.3], [1, 1])
    np.testing.assert_allclose(model.mixtures[0].means.ravel(), phrase, atol=0.3)
    right, backwards = say(phrase), say(phrase[::-1])
    assert model.log_likelihood(right) / len(right[0]) > model.log_likelihood(backwards) / len(backwards[0]) + 0.5
    oracle = MapHmm([prior, prior], [0.7, 0.3], [1, 1])
    oracle.mixtures, oracle.transmat_ = model.mixtures, np.diag(model.stay) + np.diag(1 - model.stay[:-1], 1)
    assert model.log_likelihood(right) == pytest.approx(oracle.score(np.hstack(right)))


def test_mllt_finds_the_space_in_which_every_covariance_is_diagonal(rng):
    mixing = rng.normal(size=(4, 4))
    covariances = np.stack([mixing @ np.diag(rng.uniform(0.1, 10, 4)) @ mixing.T for _ in range(6)])
    transform = mllt(covariances, np.ones(6))

    def loss(t):  # Hadamard's inequality: zero only for diagonal matrices
        seen = t @ covariances @ t.T
        return (np.log(np.diagonal(seen, axis1=1, axis2=2)).sum(axis=1) - np.linalg.slogdet(seen)[1]).mean()

    assert abs(np.linalg.det(transform)) == pytest.approx(1)
    assert loss(transform) < 0.02 * loss(np.eye(4))


def test_the_frame_score_of_equation_1_is_the_best_component_in_the_models_own_space(rng):
    gmm, frames, transform = mixture(rng), rng.normal(size=(50, 3)), rng.normal(size=(3, 3))
    covariances = full_covariances(gmm, frames, np.eye(3), 5)
    variances = [np.diag(transform @ covariance @ transform.T) for covariance in covariances]
    expected = by_scipy(gmm.weights, gmm.means @ transform.T, variances, frames @ transform.T).max(axis=0)
    found = diagonalised(gmm.weights, gmm.means, covariances, transform).best_component(frames)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_the_eigenspace_is_scikit_learns(rng):
    vectors = rng.normal(size=(60, 8)) * np.arange(1, 9)
    space, pca = Subspace.fit(vectors, 3), PCA(3).fit(vectors)
    np.testing.assert_allclose(abs(space.project(vectors)), abs(pca.transform(vectors)), atol=1e-4)
    residual = np.linalg.norm(vectors - pca.inverse_transform(pca.transform(vectors)), axis=1)
    np.testing.assert_allclose(space.residual(vectors), residual, atol=1e-4)
