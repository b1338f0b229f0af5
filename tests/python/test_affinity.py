"""Which CPUs the workers may run on, when their caller is pinned to one."""

import json
import os
import sys

import pytest
from programs import run

CPUS = sorted(os.sched_getaffinity(0))
pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="there is only one CPU")

PROGRAM = """
import ctypes, json, os, pathlib, threading
{before}
import numpy as np, sylvite
{after}

def call():
    {in_caller}
    sylvite.gaussian_blur(np.ones((1500, 1500), np.float32), sigma=2)
    tasks = pathlib.Path("/proc/self/task").iterdir()
    workers = [int(task.name) for task in tasks if (task / "comm").read_text() == "sylvite\\n"]
    print(json.dumps([sorted(os.sched_getaffinity(id)) for id in [0, *workers]]))

{start}
"""
OPENMP = "ctypes.CDLL('libgomp.so.1')"


def masks(cpus=CPUS[:2], variables=(), before="", after="", in_caller="", start="call()"):
    """The caller's and then each worker's, in a process that starts on `cpus`."""
    done = run(
        sys.executable,
        "-c",
        PROGRAM.format(before=before, after=after, in_caller=in_caller, start=start),
        env={**os.environ, **dict(variables)},
        preexec_fn=lambda: os.sched_setaffinity(0, cpus),
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize("variables", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
@pytest.mark.parametrize("loading", [{"before": OPENMP}, {"after": OPENMP}])
def test_workers_do_not_inherit_the_binding_of_openmp(variables, loading):
    assert masks(variables=variables, **loading) == [CPUS[:1], CPUS[:2]]


def test_nor_that_of_pytorchs_own_openmp():
    assert masks(variables={"OMP_PROC_BIND": "true"}, before="import torch") == [CPUS[:1], CPUS[:2]]


def test_nor_that_of_a_thread_that_pins_itself():
    pin = f"os.sched_setaffinity(0, {CPUS[:1]})"
    start = "threading.Thread(target=call).start()"
    assert masks(in_caller=pin, start=start) == [CPUS[:1], CPUS[:2]]


@pytest.mark.parametrize("variables", [{}, {"OMP_PROC_BIND": "true"}])
def test_a_limit_on_the_whole_process_holds(variables):
    one = CPUS[1:2]
    assert masks(one, variables, before=OPENMP) == [one]
    assert masks(one, variables, before=OPENMP, after="sylvite.set_threads(3)") == [one] * 3
