import av
import numpy as np
import pytest
from av.stream import Disposition
from hypothesis import given
from hypothesis import strategies as st

from kiosk.capture.conversion import Pacer
from kiosk.capture.recording import Recording
from kiosk.domain.errors import RecordingError
from tests.media import persona, write


@given(st.floats(8, 60), st.integers(0, 99))
def test_any_frame_rate_becomes_15_or_stays_lower(fps, seed):
    times_s = np.arange(20 * fps) / fps + np.random.default_rng(seed).uniform(-0.003, 0.003, int(np.ceil(20 * fps)))
    assert sum(map(Pacer().admits, times_s)) / 20 == pytest.approx(min(fps, 15), abs=0.15)


@pytest.mark.parametrize("rate", [8000, 44100, 96000])
def test_stereo_at_any_rate_becomes_the_same_tone_in_mono_at_16_khz(tmp_path, rate):
    tone = np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    sound = Recording(write(tmp_path / "a.mkv", sound=np.stack([0.6 * tone, 0.2 * tone]), rate=rate)).whole_sound()
    expected = 0.4 * np.sin(2 * np.pi * 440 * np.arange(16000) / 16000)
    assert len(sound.samples) == 16000
    np.testing.assert_allclose(sound.samples[500:-500], expected[500:-500], atol=1e-3)


def test_large_fast_video_becomes_small_frames_at_15_fps(tmp_path):
    clip = write(tmp_path / "видео 10:30.mkv", [np.zeros((1080, 1920, 3), np.uint8)] * 30, fps=60)
    frames = list(Recording(clip).frames())
    assert len(frames) in (8, 9)
    assert frames[0].image.shape == (540, 960, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (b"minutes of the meeting", "not a recording"), ("cut", "damaged")],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "clip.mp4"
    if content is not None:
        path.write_bytes(persona("ada", 1).read_bytes()[:9000] if content == "cut" else content)
    with pytest.raises(RecordingError, match=rf"clip\.mp4: .*{cause}"):
        list(Recording(path).frames())


def test_a_recording_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    with pytest.raises(RecordingError, match="longer than the limit of 120 s"):
        Recording(write(tmp_path / "long.mkv", sound=np.zeros(121 * 8000), rate=8000)).check()


def test_a_playlist_does_not_open_the_file_that_it_names(tmp_path):
    (tmp_path / "other.mp4").write_bytes(persona("ada", 1).read_bytes())
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(RecordingError):
        list(Recording(tmp_path / "list.mp4").frames())


@pytest.mark.parametrize("suffix", ["avi", "mp4", "mkv"])
@pytest.mark.parametrize(("codec", "b_frames"), [("libx264", 3), ("libx264", 16), ("mpeg4", 2)])
def test_pictures_that_are_stored_out_of_order_are_each_shown_at_their_own_time(tmp_path, suffix, codec, b_frames):
    with av.open(path := tmp_path / f"fade.{suffix}", "w") as container:
        options = {"bf": str(b_frames), "b_strategy": "0", "sc_threshold": "0" if codec == "libx264" else "1000000000"}
        video = container.add_stream(codec, 15, {**options, "qmax": "2"}, width=64, height=64)
        for index in range(40):
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.full((64, 64, 3), 6 * index, np.uint8), "bgr24")))
        container.mux(video.encode())
    frames = list(Recording(path).frames())
    assert [frame.image.mean() / 6 for frame in frames] == pytest.approx(range(40), abs=0.9)
    assert np.diff([frame.t_s for frame in frames]) == pytest.approx(1 / 15, abs=0.002)


def beeps(path, *tracks):
    """Each track is the times of its half-second beeps, with nothing between them. The last track is the default."""
    with av.open(path, "w") as container:
        streams = [container.add_stream("pcm_f32le", 16000, layout="mono") for _ in tracks]
        streams[-1].disposition = Disposition.default
        for stream, times_s in zip(streams, tracks, strict=True):
            for t_s in times_s:
                block = av.AudioFrame.from_ndarray(np.full((1, 8000), 0.5, np.float32), "flt", "mono")
                block.sample_rate, block.pts = 16000, round(16000 * t_s)
                container.mux(stream.encode(block))
    return Recording(path)


def test_the_default_track_is_heard_with_its_gaps_however_late_its_clock_starts(tmp_path):
    recording = beeps(tmp_path / "call.mkv", [300], [300, 302])
    recording.check()
    heard = recording.whole_sound().samples
    assert heard.reshape(5, 8000).mean(axis=1) == pytest.approx([0.5, 0, 0, 0, 0.5], abs=0.01)


def test_a_long_text_is_no_film(tmp_path):
    (tmp_path / "notes.txt").write_text("Minutes of the meeting.\n" * 500)
    with pytest.raises(RecordingError, match="neither picture nor sound"):
        Recording(tmp_path / "notes.txt").check()
