import pytest

from tests.media import persona

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("command", "entries"), [("calibrate", 0), ("evaluate", 4)])
def test_no_features_are_left_in_the_clear_and_those_of_release_0_2_are_deleted(
    kiosk, home, tmp_path, command, entries
):
    rows = [f"{persona(name, n)},{name},hello" for name in ("ada", "ben") for n in (1, 2)]
    (tmp_path / "clips.csv").write_text("\n".join(["path,person,phrase", *rows]))
    (home / "cache").mkdir(parents=True)
    (home / "cache" / f"{'0f' * 16}.npz").write_bytes(b"features.npy")
    kiosk(command, tmp_path / "clips.csv")
    left = [file.read_bytes() for file in (home / "cache").iterdir()]
    assert (len(left), any(b".npy" in data for data in left)) == (entries, False)
