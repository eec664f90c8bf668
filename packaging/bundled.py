"""The bundle's entry. Kiosk and its libraries start helpers as `python -m MODULE` or `-c CODE`, and here this is Python."""

import multiprocessing
import os
import runpy
import sys

from kiosk.cli.main import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    # The bundle's libraries are loaded by now, and an output's command must get the system's.
    os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")
    if sys.argv[1:2] == ["-m"]:
        sys.argv = sys.argv[2:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        main()
