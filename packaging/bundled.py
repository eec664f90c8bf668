"""The bundle's entry. Kiosk starts its helpers through the Python that runs it, and in a bundle that is this."""

import os
import runpy
import sys

if __name__ == "__main__":
    # The loader has found the bundle's libraries by now, and an output's command must get the system's.
    os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")
    os.environ.update(PYINSTALLER_RESET_ENVIRONMENT="1", JOBLIB_MULTIPROCESSING="0")
    module = "kiosk"
    if sys.argv[1:2] in (["-m"], ["-P"]):
        module = sys.argv[2] if sys.argv[1] == "-m" else "kiosk.door.outputs.relay_keeper"
        del sys.argv[1:3]
    runpy.run_module(module, run_name="__main__")
