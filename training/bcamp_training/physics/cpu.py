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
        self._read()

    def set_state(self, qpos: Tensor, qvel: Tensor, changed: Tensor) -> None:
        rows = changed.cpu().numpy()
        self._qpos[rows], self._qvel[rows] = qpos[changed].cpu().numpy(), qvel[changed].cpu().numpy()
        self._warm[rows] = 0
        self.qpos, self.qvel = qpos, qvel

    def step(self, targets: Tensor, ground_pos: Tensor, ground_quat: Tensor) -> None:
        self._ctrl[:, :12] = targets.cpu().numpy()
        self._ground_pos[:], self._ground_quat[:] = ground_pos.cpu().numpy(), ground_quat.cpu().numpy()
        expected = self._time + (SUBSTEPS - 0.5) * TIMESTEP
        self.batch.step(nstep=SUBSTEPS)
        self._read()
        # MuJoCo answers a divergence by silently resetting that simulation, and its clock with it.
        restarted = self._time < expected
        if restarted.any():
            self.qpos[torch.from_numpy(restarted)] = torch.nan

    def _read(self) -> None:
        self.qpos = torch.from_numpy(self._qpos.astype(np.float32)).to(self._device)
        self.qvel = torch.from_numpy(self._qvel.astype(np.float32)).to(self._device)
