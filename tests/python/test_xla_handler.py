"""What the handler for CUDA asks of XLA and of the driver, on stand-ins for both."""

import json
import os
import subprocess
import sys

import pytest
import sylvite
from programs import ROOT
from python import cuda_stand_ins, xla_stand_in

pytestmark = pytest.mark.skipif(
    not cuda_stand_ins.DRIVER.exists(), reason="the build has no GPU kernels"
)

MAPS = [1, 9, 9, 4]


def correlate(a=MAPS, b=MAPS, y=(1, 7, 7, 9), kernel_size=1, blocks=-1):
    """Gives whether the handler failed, and the events."""
    values = {"operator": "correlation", "inputs": "11", "outputs": "1", "rank": 4}
    values |= {"value.max_displacement": 1, "value.kernel_size": kernel_size}
    paths = os.pathsep.join([str(ROOT / "tests"), os.path.dirname(sylvite.__path__[0])])
    command = [sys.executable, xla_stand_in.__file__, json.dumps([[a, b], [y], values, blocks])]
    return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))


def test_work_is_queued_in_xla_s_stream_with_its_scratch_and_no_wait():
    failed, events = correlate(y=[1, 5, 5, 9], kernel_size=3)
    assert not failed
    assert set(events) == {"take", "launch side", "return"}
    assert events.count("take") == events.count("return")


def test_mapped_batches_are_one_launch_unless_an_input_is_shared():
    assert correlate([3, *MAPS], [3, *MAPS], [3, 1, 7, 7, 9]) == [False, ["launch side"]]
    assert correlate([3, *MAPS], [1, *MAPS], [3, 1, 7, 7, 9]) == [False, ["launch side"] * 3]


def test_a_lack_of_scratch_is_resource_exhausted():
    failed, (destroyed, error) = correlate(y=[1, 5, 5, 9], kernel_size=3, blocks=0)
    assert (failed, destroyed) == (True, "destroy")
    assert error.startswith("error 8 sylvite: correlation: no memory on the device")


def test_a_result_of_the_wrong_shape_is_an_invalid_argument():
    failed, (error,) = correlate(y=[1, 7, 7, 8])
    assert failed
    assert error.startswith("error 3 sylvite: correlation: y is f32[1, 7, 7, 8]")
