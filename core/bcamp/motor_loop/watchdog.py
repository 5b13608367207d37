"""A process that damps the robot while the motor loop is frozen, and after it has died.

It runs in a session of its own, so that no signal to the process group reaches it. It leaves a robot alone
whose motors the loop does not have.
"""

import contextlib
import pickle
import select
import signal
import socket
import subprocess
import sys
import time

from bcamp.wire.transport import PERIOD_S, Spare

BEAT_S = 0.01
_COMMANDING, _LISTENING = b"+", b"-"  # the two kinds of beat
_FROZEN_S = 5.0  # without an echo from the watchdog
_LAST_PACKETS, _GIVE_UP_S = 100, 30.0  # after the loop's death


class Watchdog:
    """The motor loop's end. The robot gets the packet of `spare` when the beats stop."""

    def __init__(self, spare: Spare, timeout_s: float) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(theirs.fileno())],
                pass_fds=[*spare.descriptors, theirs.fileno()],
                start_new_session=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
            )
        assert self.process.stdin
        with self.process.stdin as orders:
            pickle.dump((spare, timeout_s), orders)
        if not self._line.recv(1):
            raise RuntimeError("the watchdog did not start")
        self._line.setblocking(False)
        self._beat_at = self._echo_at = time.monotonic()
        self._commanding = False

    def beat(self, now: float, commanding: bool) -> bool:
        """False once the watchdog itself has died or frozen."""
        if now - self._beat_at >= BEAT_S or commanding != self._commanding:
            self._beat_at, self._commanding = now, commanding
            try:
                self._line.send(_COMMANDING if commanding else _LISTENING)
                if self._line.recv(4096):
                    self._echo_at = now
            except BlockingIOError:
                pass
            except ConnectionError:
                self._echo_at = -_FROZEN_S
        return now - self._echo_at < _FROZEN_S

    def dismiss(self) -> None:
        self.process.kill()
        self.process.wait()
        self._line.close()


class Alarm:
    """Rings at the motors' rate from `timeout_s` after the last beat."""

    def __init__(self, timeout_s: float, now: float) -> None:
        self._timeout_s = timeout_s
        self.beat(now)

    def beat(self, now: float) -> None:
        self.due = now + self._timeout_s

    def rings(self, now: float) -> bool:
        if ringing := now >= self.due:
            self.due = now + PERIOD_S
        return ringing


def _guard(spare: Spare, line: socket.socket, timeout_s: float) -> bool:
    """Until the loop dies. True if it had the motors then."""
    line.send(b".")
    alarm, commanding = Alarm(timeout_s, time.monotonic()), False
    with contextlib.suppress(ConnectionError):
        while True:
            if not select.select([line], [], [], max(alarm.due - time.monotonic(), 0))[0]:
                if alarm.rings(time.monotonic()) and commanding:
                    spare.send()
            elif beats := line.recv(4096):
                commanding = beats.endswith(_COMMANDING)
                alarm.beat(time.monotonic())
                with contextlib.suppress(BlockingIOError):
                    line.send(b".", socket.MSG_DONTWAIT)
            else:
                break
    return commanding


def _damp_for_good(spare: Spare) -> None:
    """The link may be down as well, so it goes on until the robot has been heard."""
    spare.send()
    spare.heard()  # what came before does not count
    heard, give_up = 0, time.monotonic() + _GIVE_UP_S
    while heard < _LAST_PACKETS and time.monotonic() < give_up:
        time.sleep(PERIOD_S)
        spare.send()
        heard += spare.heard()


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # a service manager signals every process; it ends by itself
    _spare, _timeout_s = pickle.load(sys.stdin.buffer)
    _spare.open()
    if _guard(_spare, socket.socket(fileno=int(sys.argv[1])), _timeout_s):
        _damp_for_good(_spare)
