"""PPO with one adversarial motion prior, and the export of its policy."""

import os

# torch's idle threads would spin on the cores that the physics needs. This must precede torch's import.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
