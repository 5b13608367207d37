# What the simulated robot really does. A real robot has no such topic.
std_msgs/Header header
float64 time             # s, the simulator's clock
float64[3] position      # m, of the trunk's origin; the ground is at zero height
float64[4] quat_wxyz
float64[3] velocity      # m/s, world frame
float64[3] gyro          # rad/s, trunk frame
float64[12] joint_pos    # rad
float64[12] torque       # N m
bool[4] foot_contact     # FR, FL, RR, RL
bool trunk_contact
float64 work             # J of positive mechanical work by the motors so far
