"""A gamepad that a program holds, published on `joy` in SDL's layout."""

from rclpy.node import Node
from sensor_msgs.msg import Joy

from bcamp.keys import Action
from bcamp_teleop.profile import sdl_message

PERIOD_S = 0.04
BUTTONS = {Action.GAIT: "x", Action.MOVE: "a", Action.HOLD: "y"}


class ScriptedGamepad:
    """`controls` has the sticks and buttons that are in use, by SDL's names. None unplugs the gamepad."""

    def __init__(self, node: Node) -> None:
        self.controls: dict[str, float] | None = {}
        self.messages_sent = 0
        self._clock = node.get_clock()
        self._publisher = node.create_publisher(Joy, "joy", 10)
        node.create_timer(PERIOD_S, self._publish)

    def _publish(self) -> None:
        if (controls := self.controls) is not None:
            axes, buttons = sdl_message(controls)
            message = Joy(axes=axes, buttons=buttons)
            message.header.stamp = self._clock.now().to_msg()
            self._publisher.publish(message)
            self.messages_sent += 1
