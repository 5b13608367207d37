"""ros2 launch bcamp_policy go2.launch.py [robot:=real interface:=eth0] [NAME:=VALUE ...]."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource


def generate_launch_description() -> LaunchDescription:
    common = PythonLaunchDescriptionSource(str(Path(__file__).with_name("robot.launch.py")))
    include = IncludeLaunchDescription(common, launch_arguments=[("bcamp_default_model", "go2")])
    return LaunchDescription([GroupAction([include])])
