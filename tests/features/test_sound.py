import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct
from scipy.signal import savgol_filter
from scipy.stats import norm, rankdata

from kiosk.domain.signals import Sound
from kiosk.features import cepstra, streams
from kiosk.features.endpointing import loudness, speech_span
from kiosk.features.sample import Sample

rng = np.random.default_rng(0)


def tone(hertz):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(16000) / 16000)


def test_mfcc_is_the_dct_of_equation_17_without_c0():
    mel = rng.normal(size=(7, 26))
    np.testing.assert_allclose(cepstra.mfcc(mel, 13), dct(mel)[:, 1:14] / (2 * 26), atol=1e-12)


def test_a_tone_lands_in_its_mel_band_with_its_mean_square():
    mel = cepstra.log_mel(tone(1000))
    assert mel.shape == (98, 26)
    # 250 and 8000 Hz are 344 and 2840 mel, so centres are 92.4 apart, and 1000 mel is nearest the seventh.
    assert set(mel.argmax(axis=1)) == {6}
    assert cepstra.level_dbfs(mel) == pytest.approx(10 * np.log10(0.125), abs=0.1)
    assert cepstra.level_dbfs(cepstra.log_mel(tone(50))).max() < -45


def test_deltas_are_the_least_squares_slope():
    features = rng.normal(size=(20, 3))
    expected = savgol_filter(features, 5, 1, deriv=1, axis=0, mode="nearest")
    np.testing.assert_allclose(cepstra.deltas(features), expected, atol=1e-12)


def test_the_papers_streams_have_the_papers_sizes(ada_takes):
    feature_set = ada_takes[0][1].feature_set
    shapes = [f(feature_set).shape for f in (streams.phrase_cepstra, streams.voice_cepstra, streams.lip_coefficients)]
    assert shapes == [(feature_set.voiced.sum(), width) for width in (39, 23, 60)]


def test_lips_are_interpolated_to_the_sound_by_timestamp(ada_takes):
    feature_set = ada_takes[0][1].feature_set
    times_s = np.flatnonzero(feature_set.voiced) / 100
    expected = np.interp(times_s, feature_set.lip_t_s, feature_set.lips[:, 5])
    np.testing.assert_allclose(streams.lip_coefficients(feature_set)[:, 5], expected, atol=1e-4)


def test_gaussianization_maps_ranks_in_the_window_to_normal_quantiles():
    frames = rng.exponential(size=(40, 2))
    np.testing.assert_allclose(streams.gaussianized(frames), norm.ppf((rankdata(frames, axis=0) - 0.5) / 40), atol=1e-6)
    local = norm.ppf((rankdata(frames[15:26], axis=0) - 0.5) / 11)[5]
    np.testing.assert_allclose(streams.gaussianized(frames, window=11)[20], local, atol=1e-6)


@given(st.lists(st.integers(1, 900), min_size=1, max_size=12))
def test_features_do_not_depend_on_how_the_sound_was_cut_into_blocks(sizes):
    samples, sample, start = np.random.default_rng(1).normal(size=sum(sizes)).astype(np.float32), Sample(), 0
    for size in sizes:
        sample.add_sound(Sound(start / 16000, samples[start : start + size]))
        start += size
    np.testing.assert_allclose(sample.mel, cepstra.log_mel(samples), atol=1e-5)


def test_sound_after_a_loss_keeps_its_time():
    sample = Sample()
    sample.add_sound(Sound(5.0, np.zeros(8000, np.float32)))
    sample.add_sound(Sound(6.0, tone(1000)))
    assert sample.times_s[cepstra.level_dbfs(sample.mel) > -20][0] == pytest.approx(6.0, abs=0.02)


@pytest.mark.parametrize("level", [0, 1e-4, 0.1])
def test_silence_and_steady_noise_are_not_speech(level):
    assert speech_span(loudness(cepstra.level_dbfs(cepstra.log_mel(level * rng.normal(size=80000)))).loud) is None


def test_a_pause_stays_inside_the_speech_and_a_distant_click_outside():
    active = np.zeros(700, bool)
    active[10:15] = active[200:260] = active[330:400] = active[600:610] = True
    assert speech_span(active) == slice(200, 400)
