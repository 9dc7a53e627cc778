"""The `glan` command. Exit codes: 0 done, 1 a requested check failed, 2 could not run."""

import atexit
import gc
import os
import sys
import traceback

from glan.cli.parser import parse
from glan.errors import GlanError, first_line, harmless


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        command, keywords = parse(sys.argv[1:] if arguments is None else arguments)
        # The libraries make a quarter of a million lasting objects. Searching them for garbage, as
        # they load and once more at exit, would take a third of a short command's time.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
        from glan.cli.terminal import run  # everything heavy, so --help stays quick

        return run(command, keywords)
    except SystemExit as shown:  # the help or the version
        return int(shown.code or 0)
    except GlanError as error:
        print(f"glan: {harmless(' '.join(str(error).splitlines()))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("glan: stopped.", file=sys.stderr, flush=True)
        os._exit(130)  # a kernel on another thread cannot be interrupted
    except Exception as error:  # a crash must not read as exit 1, a failed check
        if os.environ.get("GLAN_DEBUG"):
            print(harmless(traceback.format_exc()), file=sys.stderr, end="")
        print(
            f"glan: unexpected {type(error).__name__}: {harmless(first_line(error))}. "
            "This is a fault in glan. To see where it arose, set GLAN_DEBUG=1.",
            file=sys.stderr,
        )
        return 2
