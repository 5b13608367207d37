# One sample of all the robot's sensors. Joints and feet are in the order FR, FL, RR, RL; hip, thigh, calf.
std_msgs/Header header
uint64 seq               # the top 32 bits name this run of the bridge
string mode              # as in Status
bool halt                # the bridge asks for a halt on four feet

float32[4] quat_wxyz
float32[3] gyro          # rad/s, trunk frame
float32[3] accel         # m/s^2 of specific force, trunk frame
float32[12] joint_pos    # rad
float32[12] joint_vel    # rad/s
float32[12] torque       # N m, the motors' own estimate
uint8[12] motor_mode     # 10 servo, 8 overheated, 0 brake
int8[12] temperature     # degrees Celsius
int16[4] foot_force      # in the sensors' own unit
uint32 tick              # ms, the robot's clock

float32 torque_limit     # N m that the supervisor allows the strongest motor
float32 power_limit      # W that it allows all motors together, as the sum of |torque x speed|
int32[] locked           # the ids of the behaviors that the owner has not unlocked
float32 unlocked_power_limit  # W, in place of power_limit while an unlocked skill is under way
string unfit_for_skills  # why no move or hold may begin now; empty if one may
