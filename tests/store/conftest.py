import pytest

from tests.cli.conftest import kiosk  # noqa: F401
from tests.servers import PASSPHRASE


@pytest.fixture(autouse=True)
def _passphrases(monkeypatch):
    for variable in ("KIOSK_BACKUP_PASSPHRASE", "KIOSK_SITE_PASSPHRASE"):
        monkeypatch.setenv(variable, PASSPHRASE)
