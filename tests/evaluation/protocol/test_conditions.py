import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.domain.errors import KioskError
from kiosk.domain.signals import SAMPLE_RATE, Frame
from kiosk.evaluation.protocol.conditions import (
    SOUND_FAULTS,
    VIDEO_FAULTS,
    parse_conditions,
    parse_named,
    spoil_film,
    spoil_sound,
)

HISS = np.random.default_rng(0).normal(0, 0.01, 5 * SAMPLE_RATE).astype(np.float32)


def heard(samples, name, seed=0):
    return spoil_sound(samples, SAMPLE_RATE, HISS[:999], parse_named(name)[0], np.random.default_rng(seed))


def seen(image, name, seed=0):
    frames = (Frame(number / 10, image) for number in range(25))
    return np.array([frame.image for frame in spoil_film(frames, name, np.random.default_rng(seed))])


@given(st.lists(st.sampled_from([*VIDEO_FAULTS, *SOUND_FAULTS, "8k", "-5b"]), min_size=1, unique=True))
def test_faults_join_in_any_order_and_are_read_back_from_their_name(parts):
    (condition,) = parse_named(f"{'+'.join(parts)},{'+'.join(reversed(parts))}")
    assert sorted(str(condition).split("+")) == sorted(parts)
    assert parse_named(str(condition)) == [condition]


def test_faults_of_sound_are_paired_with_those_of_the_picture():
    assert list(map(str, parse_conditions("+5,mic+hall", "side+sway"))) == ["sway+side+5", "sway+side+hall+mic"]


@pytest.mark.parametrize("name", ["5+10", "hall+fog", "halls"])
def test_two_levels_or_an_unknown_fault_are_refused(name):
    with pytest.raises(KioskError, match="is not like"):
        parse_named(name)


@pytest.mark.parametrize("name", SOUND_FAULTS)
def test_a_fault_of_sound_follows_from_the_seed_and_leaves_silence_silent(name):
    assert np.array_equal(heard(HISS, name), heard(HISS, name))
    assert not np.array_equal(heard(HISS, name), heard(HISS, name, seed=1))
    assert not heard(0 * HISS, name).any()


@pytest.mark.parametrize(("name", "level_db"), [("slam", 15), ("talker", 6)])
def test_an_interruption_has_its_level_and_spoils_only_its_moment(name, level_db):
    added = heard(HISS, name) - HISS
    assert (added != 0).mean() == pytest.approx(0.6 / 2.5, abs=0.02)
    assert 20 * np.log10(added[added != 0].std() / HISS.std()) == pytest.approx(level_db, abs=0.5)


def test_a_halls_echo_has_the_energy_of_the_direct_sound_and_dies_away():
    response = heard(np.eye(1, SAMPLE_RATE, dtype=np.float32)[0], "hall") ** 2
    assert response[1:].sum() == pytest.approx(response[0], rel=0.01)
    assert 10 * np.log10(response[800:2400].sum() / response[8000:9600].sum()) == pytest.approx(30, abs=1)


def test_a_small_microphone_loses_the_bass():
    power = np.abs(np.fft.rfft(heard(HISS, "mic"))) ** 2
    hz = np.fft.rfftfreq(len(HISS), 1 / SAMPLE_RATE)
    assert power[hz < 100].mean() < 0.03 * power[(hz > 600) & (hz < 1200)].mean()


def test_noise_is_added_before_the_sound_is_narrowed():
    power = np.abs(np.fft.rfft(heard(HISS, "0+8k"))) ** 2
    assert power.sum() / (np.abs(np.fft.rfft(heard(HISS, "8k"))) ** 2).sum() == pytest.approx(2, abs=0.2)
    assert power[-len(power) // 3 :].sum() < 1e-4 * power.sum()


def test_side_light_leaves_one_side_in_shadow():
    film = seen(np.full((60, 80, 3), 100, np.uint8), "side")
    assert (film[:, :, :30].mean(), film[:, :, 50:].mean()) == pytest.approx((120, 25), abs=0.5)


def test_a_hand_hides_the_middle_for_a_moment():
    image = np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)
    hidden = (seen(image, "hand") != image)[:, 50:90, 60:100].mean(axis=(1, 2, 3))
    assert ((hidden > 0.2).sum(), (hidden == 0).sum()) == (6, 19)


def test_swaying_moves_and_smears_a_point():
    image = np.zeros((100, 100, 3), np.uint8)
    image[49:52, 49:52] = 255
    film = seen(image, "sway")[..., 0]
    across = film.sum(axis=1) @ np.arange(100) / film.sum(axis=(1, 2))
    assert np.ptp(across) == pytest.approx(36, abs=2)
    assert np.median(film.max(axis=(1, 2))) < 160
