# The nodes on the official ROS 2 base, which is published for amd64 and arm64.
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/bcamp

COPY scripts/need scripts/need
RUN scripts/need --install demo && rm -rf /var/lib/apt/lists/*

COPY . .
# hadolint ignore=SC1090
RUN source "/opt/ros/${ROS_DISTRO}/setup.bash" && PIP_NO_CACHE_DIR=1 make workspace

# tini hands `docker stop` to the whole process group, so that the robot lies down first.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
STOPSIGNAL SIGINT
ENTRYPOINT ["tini", "-g", "--", "/ros_entrypoint.sh", "/opt/bcamp/scripts/with-ros"]
CMD ["ros2", "launch", "bcamp_policy", "a1.launch.py"]
