from types import SimpleNamespace

import pytest

from kiosk.cli.main import main


@pytest.fixture
def kiosk(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["kiosk", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ending.value.code, out=out, err=err)

    return run
