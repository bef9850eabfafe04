"""The `osculate` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Runs the command line, and exits with its status."""
    # Python's own handler would keep Ctrl-C waiting until the command is done.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["osculate", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
