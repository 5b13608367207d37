"""The operator's terminal. It is opened by name, since `ros2 launch` gives its nodes only pipes."""

import contextlib
import os


def open_terminal() -> int | None:
    """A descriptor that never blocks, so that a stalled SSH session cannot hold up the stop button."""
    try:
        terminal = os.open("/dev/tty", os.O_RDWR | os.O_NONBLOCK)
    except OSError:
        return None
    if os.tcgetpgrp(terminal) == os.getpgrp():
        return terminal
    os.close(terminal)  # touching it from the background would stop the whole process group
    return None


def show_line(terminal: int, text: str) -> None:
    """Overwrites the current line, and leaves the cursor at its start for whatever is logged next."""
    with contextlib.suppress(OSError):
        if os.tcgetpgrp(terminal) == os.getpgrp():
            width = os.get_terminal_size(terminal).columns or 80
            printable = "".join(filter(str.isprintable, text))
            os.write(terminal, f"\r{printable[: width - 1]}\x1b[K\r".encode())
