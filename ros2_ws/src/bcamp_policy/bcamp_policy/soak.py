"""The ROS half of `bcamp bench runtime`: python -m bcamp_policy.soak POLICY SECONDS prints JSON."""

import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from tqdm import tqdm

from bcamp.policy import Policy
from bcamp.ros.exits import one_line_errors
from bcamp.safety.limits import SIMULATED_POWER_FACTOR
from bcamp_policy.session import SimSession

COUNTS = ("steps", "missed_deadlines", "late_ticks")
LATENCIES = ("latency_p50_ms", "latency_p99_ms", "latency_max_ms")
STICKS = ("left_y", "left_x", "right_x")
PAUSE_S = (0.5, 3.0)  # the least and the most between two switches
WARM_UP = 0.1  # the share of the run after which memory should no longer grow


def soak(session: SimSession, seconds: float) -> dict[str, float]:
    """The bridge counts and times every step itself; this drives, and reads its diagnostics at the end."""
    choices = random.Random(0)
    behaviors = [behavior for behavior in session.policy.info.behaviors if behavior.kind != "recover"]
    session.start_policy()
    start, switches, faults, warm_mb = time.monotonic(), 0, 0, 0.0
    with tqdm(total=round(seconds), desc="switching at random", unit="s", disable=None, leave=False) as bar:
        while (elapsed := time.monotonic() - start) < seconds:
            bar.update(round(elapsed) - bar.n)
            if not warm_mb and elapsed > WARM_UP * seconds:
                warm_mb = _memory_mb(session)
            if session.status.fault:
                faults += 1
                bar.write(f"fault: {session.status.fault}", file=sys.stderr)
                _resume(session)
            session.hold(**{stick: choices.uniform(-1, 1) for stick in STICKS})
            session.start_behavior(choices.choice(behaviors))
            switches += 1
            time.sleep(choices.uniform(*PAUSE_S))
    reports = session.collect(DiagnosticArray, "/diagnostics")
    session.wait_until(lambda: reports, "the bridge's diagnostics")
    health = {entry.key: entry.value for entry in reports[0].status[0].values}
    memory_mb = _memory_mb(session)
    return {
        **{name: round(float(health[name]), 2) for name in LATENCIES},
        **{name: int(health[name]) for name in COUNTS},
        "seconds": round(time.monotonic() - start),
        "switches": switches,
        "faults": faults + bool(session.status.fault),
        "memory_mb": round(memory_mb, 1),
        "memory_growth_mb": round(memory_mb - (warm_mb or memory_mb), 1),
    }


def _resume(session: SimSession) -> None:
    """Clears a fault, and gets the robot up from wherever that has left it."""
    session.hold()
    session.wait_until(lambda: session.status.mode == "damping", "the robot to lie down")
    time.sleep(1.0)
    session.tap("dpad_left")
    session.wait_until(
        lambda: not (session.status.fault or session.status.not_ready), "the fault to clear", 60
    )
    session.tap("start")
    time.sleep(0.5)
    if session.status.mode == "passive":  # it is not on its belly
        session.tap("right_stick")
        session.wait_for_mode("policy")
    else:
        session.wait_for_mode("standing")
        session.start_policy()


def _memory_mb(session: SimSession) -> float:
    """Resident, of all the processes together."""
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in session.processes())
    return pages * os.sysconf("SC_PAGESIZE") / 1e6


@one_line_errors
def main() -> int:
    policy, seconds = sys.argv[1:]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as limits:
        # By the wall clock, or no deadline could be missed; but with the power that every behavior needs.
        opened = Policy(policy)
        guard_w = opened.robot.datasheet.power.guard_w
        print(f"peak_power: {SIMULATED_POWER_FACTOR * guard_w}", file=limits, flush=True)
        unlock = ",".join(behavior.name for behavior in opened.info.behaviors)
        with SimSession(policy=policy, lockstep=False, limits=limits.name, unlock=unlock) as session:
            print(json.dumps(soak(session, float(seconds))))
    return 0


if __name__ == "__main__":
    sys.exit(main())
