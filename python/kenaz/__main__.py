"""The command `kenaz`, which is the compiler that came with the package."""

import os
import signal
import sys

from .compiler import BUNDLED


def main() -> None:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(BUNDLED, ["kenaz", *sys.argv[1:]])


if __name__ == "__main__":
    main()
