"""The keyboard and the screen, which are put back as they were however the game ends."""

import contextlib
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator

from rich.text import Text

from structrl.core.errors import StructRLError
from structrl.play.pictures import COLOURS
from structrl.reports.terminal import console, printable

_ARROWS = {b"A": "↑", b"B": "↓", b"C": "→", b"D": "←"}
# An escape sequence, an unfinished one, or one byte.
_KEY = re.compile(rb"\x1b(?:\[[0-?]*|O)([@-~])|(\x1b(?:\[[0-?]*|O)?\Z)|.", re.DOTALL)
_CTRL_D = b"\x04"


@contextlib.contextmanager
def keyboard() -> Iterator[Iterator[str]]:
    """Keys as they are pressed, in lower case and with arrows as ↑ ↓ → ←, until Ctrl-D."""
    if sys.platform == "win32" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise StructRLError(
            "Playing needs a terminal (on Windows, one of WSL), not a pipe or file."
        )
    import termios
    import tty

    descriptor = sys.stdin.fileno()
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSANOW)
        mode = termios.tcgetattr(descriptor)
        # Ctrl-Z and Ctrl-\ would leave the shell on the game's screen.
        mode[tty.CC][termios.VSUSP] = mode[tty.CC][termios.VQUIT] = bytes(
            [os.fpathconf(descriptor, "PC_VDISABLE")]
        )
        termios.tcsetattr(descriptor, termios.TCSANOW, mode)
        yield _keys(descriptor)
    finally:
        with contextlib.suppress(termios.error):  # The terminal may be gone.
            termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)


def _keys(descriptor: int) -> Iterator[str]:
    pending = b""
    while typed := os.read(descriptor, 1024):
        typed, pending = pending + typed, b""
        for key in _KEY.finditer(typed):
            if key[0] == _CTRL_D:
                return
            if key[2]:
                pending = key[2]
            else:
                yield _ARROWS.get(key[1], "") if key[1] else key[0].decode("latin-1").lower()


@contextlib.contextmanager
def screen() -> Iterator[Callable[[str], None]]:
    """A function that shows a picture: on the terminal's other screen, or in a file in turn."""
    output = console()
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    def show(picture: str) -> None:
        text = Text(printable(picture), no_wrap=True)
        for symbol, colour in COLOURS.items():
            text.highlight_words([symbol], f"bold {colour}")
        with output:  # One write, so nothing flickers.
            output.clear()
            output.print(text, "", sep="\n")

    try:
        with output.screen():
            yield show
    finally:
        signal.signal(signal.SIGTERM, previous)
