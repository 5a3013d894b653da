"""Starts the `raykiln` command. It stands apart from the package, whose import of numpy takes longer than most commands."""

import signal
import sys
from importlib.util import find_spec, module_from_spec


def main() -> int:
    # Python's own handler would act only once the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # With the package standing there unexecuted, its native module is imported alone.
    if package := find_spec("raykiln"):
        sys.modules["raykiln"] = module_from_spec(package)
    from raykiln._native import run_command

    return run_command(sys.argv)
