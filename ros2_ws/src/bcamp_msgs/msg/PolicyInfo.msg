string name              # of the policy file
string sha256
float64 control_dt       # s
Behavior[] behaviors
