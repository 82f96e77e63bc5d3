import pathlib
import subprocess
import sys

from models import START

import popart
import popdist
import popdist.popart


def poprun(*args):
    script = pathlib.Path(__file__).with_name("instance.py")
    words = ["poprun", "--num-instances", "2", "--num-replicas", "4", sys.executable, script, *args]
    return subprocess.run(words, capture_output=True, text=True, timeout=150)


def test_a_script_alone_is_one_instance():
    options = popart.SessionOptions()
    popdist.popart.configureSessionOptions(options)
    assert options == popart.SessionOptions()
    assert (popdist.isPopdistEnvSet(), popdist.getNumInstances(), popdist.popart.getDevice(2).numIpus) == (False, 1, 2)


def test_instances_train_as_one():
    result = poprun()
    assert result.returncode == 0, result.stderr
    trained = (START - [10, 100, 1000]).tolist()
    lines = sorted(line[line.index("weight") :] for line in result.stdout.splitlines() if "weight" in line)
    assert lines == [f"weight {trained} 7", f"weight {trained} None"]


def test_an_instance_that_fails_ends_the_job():
    result = poprun("fail")
    assert result.returncode != 0
    assert "instance 1 fails" in result.stderr


def test_an_instance_that_leaves_early_says_so_without_a_traceback():
    result = poprun("leave")
    assert result.returncode != 0
    assert "instance 1 is at its end" in result.stderr
    assert "atexit" not in result.stderr
