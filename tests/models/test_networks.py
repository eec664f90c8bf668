import os
import subprocess
import sys

import numpy as np
import pytest

from kiosk.domain.errors import CancelledError
from kiosk.models.network_files import download_networks, find_networks, installed_files
from kiosk.models.networks import Networks
from tests.media import persona, samples


def test_networks_are_found_by_hash_whatever_their_names_and_never_when_damaged(models, tmp_path):
    for index, file in enumerate(sorted(models.iterdir())):
        (tmp_path / f"download ({index})").write_bytes(file.read_bytes())
    files = find_networks(tmp_path)
    short = samples(persona("ada", 1))[4000:12000]
    np.testing.assert_allclose(np.linalg.norm(Networks(files).embed_voice(short), axis=1), [1], atol=1e-5)
    files.face_weights.write_bytes(b"x" + files.face_weights.read_bytes()[1:])
    assert find_networks(tmp_path) is None


def test_a_download_reports_its_progress_and_leaves_nothing_when_it_is_cancelled(mirror, tmp_path):
    def cancel(done, total):
        raise CancelledError

    with pytest.raises(CancelledError):
        download_networks(tmp_path / "models", mirror.url, cancel)
    assert not any((tmp_path / "models").iterdir())
    counts = []
    download_networks(tmp_path / "models", mirror.url, lambda done, total: counts.append(done))
    assert counts == sorted(counts)
    assert counts[-1] == sum(path.stat().st_size for path in installed_files(tmp_path / "models")) > 30e6


def test_openvino_loads_without_its_usage_reporting():
    script = "import sys, kiosk.models.networks as n; n._openvino().Core(); print(*sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    loaded = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert "openvino" in loaded
    assert "telemetry" not in loaded
