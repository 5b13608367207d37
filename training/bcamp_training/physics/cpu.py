"""C MuJoCo on every core, through mjbatch."""

import numpy as np
import torch
from mjbatch import Batch
from torch import Tensor

from bcamp_training.physics.model import SUBSTEPS, TIMESTEP, Robots, training_spec, varied_fields


class CpuPhysics:
    def __init__(self, robots: Robots, device: torch.device) -> None:
        spec = training_spec()
        for actuator in spec.actuators[:12]:
            actuator.nsample = int(robots.delay.max()) + 1
        model = spec.compile()
        self._device = device
        self.batch = Batch(model, len(robots), torch.get_num_threads())
        for name, values in varied_fields(model, robots).items():
            self.batch.expand(name)[:] = values
        self.batch.expand("actuator_delay")[:, :12] = robots.delay[:, None] * TIMESTEP
        # Views of the simulator's own memory.
        self._qpos, self._qvel, self._ctrl, self._ground_pos, self._ground_quat, self._warm = (
            self.batch.bind(name)
            for name in ("qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat", "qacc_warmstart")
        )
        self._time = self.batch.bind("time")
        self._read(diverged=self._time < 0)

    # Each transfer below is one tensor, since each makes the processor wait for a GPU.
    def set_state(self, qpos: Tensor, qvel: Tensor, changed: Tensor) -> None:
        state = torch.cat([qpos, qvel, changed[:, None]], 1).cpu().numpy()
        rows = state[:, -1] > 0
        self._qpos[rows], self._qvel[rows], self._warm[rows] = state[rows, :19], state[rows, 19:-1], 0
        self.qpos, self.qvel = qpos, qvel

    def step(self, targets: Tensor, ground_pos: Tensor, ground_quat: Tensor) -> None:
        legs = torch.cat([targets.view(-1, 4, 3), ground_pos, ground_quat], 2).cpu().numpy()
        self._ctrl[:, :12] = legs[..., :3].reshape(-1, 12)
        self._ground_pos[:], self._ground_quat[:] = legs[..., 3:6], legs[..., 6:]
        expected = self._time + (SUBSTEPS - 0.5) * TIMESTEP
        self.batch.step(nstep=SUBSTEPS)
        # MuJoCo answers a divergence by silently resetting that simulation, and its clock with it.
        self._read(diverged=self._time < expected)

    def _read(self, diverged: np.ndarray) -> None:
        state = np.concatenate([self._qpos, self._qvel], 1, dtype=np.float32)
        state[diverged] = np.nan
        self.qpos, self.qvel = torch.from_numpy(state).to(self._device).split([19, 18], 1)
