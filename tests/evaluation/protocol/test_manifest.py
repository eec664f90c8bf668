import pytest

from kiosk.domain.errors import KioskError
from kiosk.evaluation.protocol.manifest import Clip, read_manifest

CLEAN = "path,person,phrase\na/1.mp4,josé,open up\na/2.mp4,josé,open up\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        f"Door trial, March\n\n{CLEAN},,\n\n".encode(),
        'Phrase, PERSON ,Path,notes\n"Open  up", José ,a\\1.mp4,x\nopen up,JOSÉ,./a/2.mp4\n'.encode(),
        (CLEAN + CLEAN).encode(),
    ],
)
def test_a_manifest_as_people_save_it_reads_as_the_clean_one(tmp_path, content):
    (tmp_path / "clips.csv").write_bytes(content)
    assert read_manifest(tmp_path / "clips.csv") == [
        Clip(tmp_path / "a" / f"{n}.mp4", "josé", "open up") for n in (1, 2)
    ]


def test_prints_are_not_taken_for_live_people(tmp_path):
    (tmp_path / "clips.csv").write_text("path,person,kind\n1.jpg,a,live\n2.jpg,a,Print\n")
    assert [clip.path.name for clip in read_manifest(tmp_path / "clips.csv")] == ["1.jpg"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("file,name\na,b", "no header row with the columns path and person"),
        ("path,person\n", "no clip"),
        ("path,person,session\n1.mp4,a,1\n2.mp4,a,", "line 3: the session is empty"),
        ("path,person\n1\0.mp4,a", "line 2: the path holds a NUL"),
        ("path,person\n1.mp4,", "line 2: the person is empty"),
        ("path,person\n1.mp4,Lovelace, Ada", "line 2: more cells"),
        ("path,person,split\n1.mp4,a,dev", "line 2: the split must be"),
        ("path,person\n1.mp4,a\n1.mp4,b", "line 3: 1.mp4 is on line 2 too"),
    ],
)
def test_an_ambiguous_manifest_names_the_line_and_the_cause(tmp_path, content, cause):
    (tmp_path / "clips.csv").write_text(content)
    with pytest.raises(KioskError, match=cause):
        read_manifest(tmp_path / "clips.csv")
