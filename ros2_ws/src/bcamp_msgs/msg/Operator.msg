# Teleop's heartbeat. A Twist does not say who sent it, so this is what lets teleop override cmd_vel.
bool connected           # the pad that drove last is still there
bool driving             # the dead-man button is held, or the command is still running down to zero
bool sticks_neutral
float64[3] velocity      # forward m/s, leftward m/s, yaw rad/s
string problem           # what is wrong with a pad; empty if nothing
string selected          # the skill that the pad would fire; empty if none
