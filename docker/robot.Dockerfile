# The nodes on the official ROS 2 base, which is published for amd64 and arm64.
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/bcamp

COPY scripts/need scripts/need
# Humble's `ros2 bag` reads MCAP only with the storage plugin.
# hadolint ignore=DL3008
RUN scripts/need demo && apt-get update \
    && apt-get install -y --no-install-recommends tini "ros-${ROS_DISTRO}-rosbag2-storage-mcap" \
    && rm -rf /var/lib/apt/lists/*

# The same steps as on any computer with a ROS from apt: source ROS, make the workspace, source that.
COPY . .
# "workspace dds" for a Go2
ARG TARGETS=workspace
# hadolint ignore=SC1090,SC2086
RUN source "/opt/ros/${ROS_DISTRO}/setup.bash" && PIP_NO_CACHE_DIR=1 make ${TARGETS}

# Last on the path, so that it adds the `bcamp` command and python3 stays ROS's own.
ENV PATH=$PATH:/opt/bcamp/.venv-ros/bin
# tini hands `docker stop` to the whole process group, so that the robot lies down first.
STOPSIGNAL SIGINT
ENTRYPOINT ["tini", "-g", "--", "/ros_entrypoint.sh", \
    "bash", "-c", "source /opt/bcamp/ros2_ws/install/setup.bash && exec \"$@\"", "bash"]
CMD ["ros2", "launch", "bcamp_policy", "a1.launch.py"]
