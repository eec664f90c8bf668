"""Where the files that ship with the program are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

# The wheel carries the folder inside the package; a checkout has it beside the package.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
BABBLE = ASSETS / "demo" / "babble.m4a"  # synthetic
