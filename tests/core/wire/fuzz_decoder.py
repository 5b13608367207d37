"""Fuzzes all that reads the robot's bytes: python tests/core/wire/fuzz_decoder.py -max_total_time=60"""

import sys

import atheris

with atheris.instrument_imports(include=["bcamp"]):
    from bcamp import behaviors, robots
    from bcamp.safety.messages import Mode, PolicySummary, Targets
    from bcamp.safety.supervisor import Supervisor
    from bcamp.wire import codec
    from bcamp.wire.remote import RemoteWatch

A1 = robots.load()
POLICY = PolicySummary(A1, 0.03, {0: behaviors.read("walk", A1).behavior()})
POSE = A1.stand_pose.tolist()
STANDING = codec.encode_state(codec.RobotState((1, 0, 0, 0), (0, 0, 0), (0, 0, 9.8), POSE, codec.ZEROS))


def one_input(data):
    codec.decode_state(data)
    codec.decode_command(data)

    # Random bytes never pass the CRC, so they also serve as edits to a good packet, which is then sealed.
    body = bytearray(STANDING[:-4])
    for high, low, value in zip(data[::3], data[1::3], data[2::3], strict=False):
        body[(high << 8 | low) % len(body)] = value
    state = codec.decode_state(bytes(body) + codec.checksum(body))
    RemoteWatch().read(state.remote, 0.0)

    supervisor = Supervisor(A1)
    supervisor.configure(POLICY)
    supervisor.take_over(Mode.POLICY, 0.0)
    seq = supervisor.ask_about(state, 0.0).seq
    supervisor.submit(Targets(seq, POSE, [40.0] * 12, [1.0] * 12, 0, under_way=0), 0.0)
    supervisor.observe(state, 0.0)
    supervisor.status(0.0)
    assert codec.decode_command(codec.encode_command(supervisor.command(0.0)))


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
