"""Poor devices, awkward places to stand, and files as cameras and browsers write them."""

import shutil
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from kiosk.admin.enrolment import add_look, enrol
from kiosk.capture.recording import Recording
from kiosk.domain.changes import Details
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError, RecordingError
from kiosk.domain.settings import Settings
from kiosk.domain.signals import Sound
from kiosk.evaluation.protocol.forgery import dubbed
from kiosk.features.delay import sound_delay_s
from kiosk.features.mesh import FaceMesh
from kiosk.features.sample import Sample
from kiosk.features.vision import Vision
from kiosk.recognition.enrolment import EnrolmentSamples
from kiosk.recognition.recogniser import Recogniser
from kiosk.recognition.recordings import read_sample
from kiosk.store.site import Site
from tests.media import javanese, persona, pictures, sample_of, samples, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def door(data, models, tmp_path_factory):
    """A real member, and the pictures and sound of a take that she did not enrol with."""
    recogniser = Recogniser(Site(Settings(home=tmp_path_factory.mktemp("world"), models=models)))
    vision = Vision(recogniser.networks)
    takes = [(str(m), recogniser.observe(read_sample(javanese(data, 3, 2, m), vision))) for m in (1, 3, 4, 5, 6)]
    enrol(recogniser, Details("Member"), EnrolmentSamples(takes, True), "test")
    clip = javanese(data, 3, 2, 2)
    return recogniser, vision, pictures(clip), samples(clip)


def face_in(vision, image):
    vision.forget()
    return sample_of(vision, [image], None).sights[0].faces[0]


def around(face, image, scale=1, degrees=0, squash=1):
    centre = face.lip_centre - 0.6j * face.eye_distance_px
    warp = cv2.getRotationMatrix2D((centre.real, centre.imag), degrees, scale * 70 / face.eye_distance_px)
    warp[:, 2] += 320 - centre.real, 240 / squash - centre.imag
    return cv2.warpAffine(image, warp * [[1], [squash]], (640, 480), borderMode=cv2.BORDER_REPLICATE)


def backlit(face, image):
    scene = np.full((480, 640, 3), 255, np.uint8)
    head = cv2.ellipse(np.zeros((480, 640), np.uint8), (320, 225), (105, 150), 0, 0, 360, 1, -1) > 0
    scene[head] = around(face, image)[head] * 0.4
    return scene


def wearing(images, draw):
    mesh, worn = FaceMesh(), [image.copy() for image in images]
    for image in worn:
        for points in mesh.landmarks(image):
            draw(image, points)
    return worn


def glasses(image, points):
    width = np.linalg.norm(points[33] - points[263])
    for eye in ([33, 133], [362, 263]):
        rim = points[eye].mean(axis=0).tolist(), (0.58 * width, 0.42 * width), 0
        cv2.ellipse(image, rim, (30, 30, 30), max(round(width / 30), 1), cv2.LINE_AA)


def mask(image, points):
    edge = points[[197, 116, 345, 132, 361, 172, 397, 149, 378, 152]].round().astype(int)
    cv2.fillConvexPoly(image, cv2.convexHull(edge), (225, 190, 150), cv2.LINE_AA)


PICTURES = {
    "filling the frame": lambda face, image: around(face, image, scale=2.4),
    "far off": lambda face, image: around(face, image, scale=0.5),
    "tilted": lambda face, image: around(face, image, degrees=30),
    "foreshortened, as from above": lambda face, image: around(face, image, squash=0.85),
    "backlit": backlit,
    "a grey camera": lambda _, image: cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR),
}


@pytest.mark.parametrize("how", PICTURES)
def test_a_member_gets_in_however_she_is_seen(door, how):
    recogniser, vision, images, sound = door
    face = face_in(vision, images[20])
    assert recogniser.identify(sample_of(vision, [PICTURES[how](face, image) for image in images], sound)).person == 1


@pytest.mark.parametrize(("worn", "reason"), [(glasses, Reason.MATCH), (mask, Reason.COVERED)])
def test_new_glasses_make_no_difference_and_a_mask_is_asked_to_be_lowered(door, worn, reason):
    recogniser, vision, images, sound = door
    assert recogniser.identify(sample_of(vision, wearing(images, worn), sound)).reason is reason


@pytest.mark.parametrize("how", ["quiet", "offset", "clipped", "late", "drifting", "after a long wait", "overheard"])
def test_a_member_gets_in_however_she_is_heard(data, door, how):
    recogniser, vision, images, sound = door
    other = samples(javanese(data, 7, 1, 1))
    waited = np.resize(sound[:3000], 20 * 16000)
    sounds = {
        "quiet": sound / 20,
        "offset": sound + 0.3,
        "clipped": (3 * sound / np.abs(sound).max()).clip(-1, 1),
        "late": np.concatenate([sound[:3200], sound]),
        "drifting": np.interp(np.arange(0, len(sound), 1.005), np.arange(len(sound)), sound),
        "after a long wait": np.concatenate([waited, sound]),
        "overheard": sound + np.resize(np.roll(other, 12000), len(sound)) * 0.3 * sound.std() / other.std(),
    }
    film = [images[5]] * 300 * (how == "after a long wait") + images
    assert recogniser.identify(sample_of(vision, film, sounds[how])).person == 1


@pytest.mark.parametrize("delay_s", [-0.6, 0, 0.5])
def test_the_delay_of_the_sound_is_measured(door, delay_s):
    _, vision, images, sound = door
    assert sound_delay_s(Sample.of(sample_of(vision, images, None).sights, Sound(delay_s, sound))) == pytest.approx(
        delay_s, abs=0.15
    )


def encode(path, source, codecs, fps=30, height=360, rate=48000, layout="mono", turned=False, uneven=False):
    """`layout` has the voice in one channel and nothing in the rest."""
    with av.open(source) as original:
        shots = [(frame.time, frame.to_ndarray(format="bgr24")) for frame in original.decode(video=0)]
    size = (round(shots[0][1].shape[1] * height / shots[0][1].shape[0] / 2) * 2, height)
    with av.open(path, "w") as container:
        video = container.add_stream(codecs[0], fps, {"preset": "ultrafast", "deadline": "realtime", "cpu-used": "8"})
        video.width, video.height = size[::-1] if turned else size
        video.bit_rate = 8 * size[0] * size[1]
        if uneven:
            video.codec_context.time_base = Fraction(1, 1000)
        if turned:
            video.set_display_rotation(-90)
        audio = container.add_stream(codecs[1], rate, layout=layout)
        sound = samples(source)
        channels = np.zeros((audio.layout.nb_channels, len(sound)), np.float32)
        channels[len(channels) // 3] = sound
        block = av.AudioFrame.from_ndarray(channels, "fltp", layout)
        block.sample_rate, block.pts = 16000, 0
        container.mux([*audio.encode(block), *audio.encode()])
        for index in range(round(shots[-1][0] * fps)):
            if not (uneven and index % 7 in (2, 3, 5)):
                image = cv2.resize(min(shots, key=lambda shot: abs(shot[0] - index / fps))[1], size)
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(image, turned)), "bgr24")
                frame.pts, frame.time_base = index, Fraction(1, fps)
                container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


H264 = "libx264", "aac"
FILES = {
    "phone.mov": (H264, {"turned": True}),
    "4K.mp4": (H264, {"height": 2160, "fps": 15}),
    "8 fps.mp4": (H264, {"fps": 8}),
    "60 fps.mkv": (("libx264", "flac"), {"fps": 60, "rate": 96000}),
    "browser.webm": (("libvpx", "libopus"), {"uneven": True, "layout": "stereo"}),
    "запись 录像.avi": (("mpeg4", "pcm_s16le"), {"rate": 11025}),
    "telephone.mkv": (("libx264", "pcm_s16le"), {"rate": 8000}),
    "surround.mp4": (H264, {"layout": "5.1"}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_recording_in_any_form_gives_the_clean_files_decision(data, door, tmp_path, name):
    recogniser, vision, *_ = door
    codecs, form = FILES[name]
    clips = [encode(tmp_path / f"{who} {name}", javanese(data, who, 2, 2), codecs, **form) for who in (3, 5)]
    assert [recogniser.identify(read_sample(clip, vision)).reason for clip in clips] == [Reason.MATCH, Reason.NO_MATCH]


@pytest.mark.parametrize("name", ["60 fps.mkv", "browser.webm", "запись 录像.avi"])
def test_a_file_that_was_cut_off_is_refused_though_its_start_decodes(tmp_path, name):
    clip = encode(tmp_path / name, persona("ada", 6), FILES[name][0])
    Recording(clip).check()
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    with pytest.raises(RecordingError, match=f"{name}: cut off"):
        Recording(clip).check()


def test_pictures_past_the_limit_are_refused(tmp_path):
    with pytest.raises(RecordingError, match="limit of 8192 pixels"):
        Recording(write(tmp_path / "wide.mkv", [np.zeros((16, 8200, 3), np.uint8)])).check()


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("tone", "too even"),
        ("hiss", "too even"),
        ("constant", "no speech"),
        ("short", "too short"),
        ("copy", "the same recording"),
    ],
)
def test_takes_that_would_make_a_degenerate_model_are_refused_with_the_reason(site, vision, ada_takes, kind, reason):
    recogniser, images, sound = Recogniser(site), pictures(persona("ada", 1)), samples(persona("ada", 1))
    t_s = np.arange(len(sound)) / 16000
    bursts = 0.1 * ((t_s > 0.4) & (t_s < 2) & (t_s % 0.4 < 0.3))
    sounds = {
        "tone": bursts * np.sin(2 * np.pi * 440 * t_s),
        "hiss": bursts * np.random.default_rng(0).normal(size=len(sound)),
        "constant": 0 * sound + 0.2,
        "short": sound * (np.abs(t_s - 0.9) < 0.15),
        "copy": sound / 2,
    }
    spoilt = "last", recogniser.observe(sample_of(vision, images, sounds[kind]))
    with pytest.raises(KioskError, match=f"last: .*{reason}"):
        enrol(recogniser, Details("Eve"), EnrolmentSamples([*ada_takes, spoilt], True), "test", override=True)
    assert site.roster.names() == {1: "Ada"}


def test_a_second_look_raises_the_evidence_for_that_look_and_is_not_taken_from_another_face_or_voice(data, door, home):
    shutil.copytree(door[0].site.settings.home, home)
    recogniser, vision = Recogniser(Site(door[0].site.settings.model_copy(update={"home": home}))), door[1]

    def bespectacled(who, mood, voice=None):
        clip = javanese(data, who, 2, mood)
        own, other = (Sound(0, samples(each)) for each in (clip, javanese(data, voice or who, 2, mood)))
        return sample_of(vision, wearing(pictures(clip), glasses), (dubbed(other, own) if voice else own).samples)

    def look(who, voice=None):
        takes = EnrolmentSamples(
            [(str(mood), recogniser.observe(bespectacled(who, mood, voice))) for mood in (1, 3, 4)], True
        )
        return add_look(recogniser, recogniser.site.roster.find("1"), takes, "test")

    before = recogniser.identify(probe := bespectacled(3, 2)).evidence.face
    with pytest.raises(KioskError, match="not the face"):
        look(5)
    with pytest.raises(KioskError, match="not the voice that Member"):
        look(3, voice=5)
    assert [look(3).takes, look(3).takes] == [8, 8]
    assert recogniser.identify(probe).evidence.face > before + 2
    assert recogniser.identify(sample_of(vision, door[2], door[3])).person == 1
