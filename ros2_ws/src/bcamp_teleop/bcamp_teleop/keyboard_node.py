"""Publishes the terminal's keys on `joy_keyboard`, as a gamepad in SDL's layout."""

import contextlib
import os
import termios
import time
import tty

from sensor_msgs.msg import Joy

from bcamp.errors import UserError
from bcamp.keys import Shortcuts, key_help
from bcamp.ros.node import LATCHED, BaseNode
from bcamp.runtime.described import read_behaviors
from bcamp_msgs import msg
from bcamp_teleop.keyboard import ACTIONS, Keyboard
from bcamp_teleop.terminal import open_terminal

PERIOD_S = 0.02
READ_BYTES = 4096
HELP_COLUMNS, HELP_COLUMN_WIDTH = 2, 38


class KeyboardNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("keyboard")
        if (terminal := open_terminal()) is None:
            raise UserError("the keyboard node has no terminal; start it in the foreground of one")
        self._terminal, self._settings = terminal, termios.tcgetattr(terminal)
        tty.setcbreak(terminal)
        self._keyboard = Keyboard()
        self._joy = self.create_publisher(Joy, "joy_keyboard", 10)
        self.create_subscription(msg.PolicyInfo, "policy_info", self._print_help, LATCHED)
        self.follow_status()
        self.create_timer(PERIOD_S, self._poll)

    def destroy_node(self) -> None:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(self._terminal, termios.TCSAFLUSH, self._settings)
        super().destroy_node()

    def _print_help(self, info: msg.PolicyInfo) -> None:
        entries = key_help(ACTIONS, Shortcuts(read_behaviors(info.description)))
        rows = (entries[first : first + HELP_COLUMNS] for first in range(0, len(entries), HELP_COLUMNS))
        lines = ("".join(entry.ljust(HELP_COLUMN_WIDTH) for entry in row).rstrip() for row in rows)
        print("\n".join(lines), flush=True)

    def _poll(self) -> None:
        now = time.monotonic()
        with contextlib.suppress(OSError):  # no key, or the terminal is gone
            self._keyboard.type(os.read(self._terminal, READ_BYTES).decode(errors="ignore"), now)
        axes, buttons = self._keyboard.read(now)
        message = Joy(axes=axes, buttons=buttons)
        message.header.stamp = self.stamp()
        self._joy.publish(message)


main = KeyboardNode.main
