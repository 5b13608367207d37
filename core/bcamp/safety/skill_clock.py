"""The supervisor's own count of how far a tracked behavior has got, so that no controller can stretch one."""

from bcamp.behaviors import HELD, Behavior, envelope

# By which the reported progress may differ from the clock: two pauses of the kind that is ridden out, and a
# share of the time so far, since a long behavior meets more of them.
SLACK_S, SLACK_SHARE = 0.25, 0.05


class SkillClock:
    """It starts when the behavior is first reported, and stops only while a hold is in its pose."""

    def __init__(self, behavior: Behavior, now: float) -> None:
        self.behavior = behavior
        self._began_at, self._reported = now, 0.0

    def report(self, progress: float, now: float) -> None:
        whole_s = envelope.seconds_at(self.behavior, envelope.end_of(self.behavior))
        was_over = min(self._seconds(now), self._reported_s) > whole_s - self._slack_s(now)
        if was_over and progress < self._reported:  # it is repeated
            self._began_at = now
        else:
            self._began_at = now - self._seconds(now)
        self._reported = progress

    def keeps_time(self, now: float) -> bool:
        return abs(self._reported_s - self._seconds(now)) <= self._slack_s(now)

    def span(self, now: float) -> tuple[float, float]:
        """The earlier and the later progress of the clock's and the report's, as far as that is believed."""
        seconds, slack_s = self._seconds(now), self._slack_s(now)
        believed_s = min(max(self._reported_s, seconds - slack_s), seconds + slack_s)
        first, last = (envelope.progress_at(self.behavior, each) for each in sorted((seconds, believed_s)))
        return first, last

    @property
    def _reported_s(self) -> float:
        return envelope.seconds_at(self.behavior, self._reported)

    def _seconds(self, now: float) -> float:
        seconds, hold = now - self._began_at, self.behavior.hold
        return min(seconds, hold.way_in_s) if hold and self._reported == HELD else seconds

    def _slack_s(self, now: float) -> float:
        return SLACK_S + SLACK_SHARE * self._seconds(now)
