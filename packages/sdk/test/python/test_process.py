"""The emulator's process: signals, threads, forks and endings."""

import _thread
import concurrent.futures
import contextlib
import gc
import multiprocessing
import os
import pathlib
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from models import START, doubler, endless, step, trainer, weight

import popart
from popart import _connection

HERE = pathlib.Path(__file__).parent
X = np.arange(6, dtype=np.float32).reshape(2, 3)
PATIENCE = 60


def server():
    popart.Builder()
    return _connection._connection._server._process


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def signal_in(seconds, number=signal.SIGINT):
    timer = threading.Timer(seconds, os.kill, (os.getpid(), number))
    timer.start()
    return timer


@contextlib.contextmanager
def handling(number, handler):
    previous = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous)


@pytest.fixture(autouse=True)
def _ctrl_c():
    """A job in the background starts with SIGINT ignored."""
    with handling(signal.SIGINT, signal.default_int_handler):
        yield
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("interrupt", [lambda: os.kill(os.getpid(), signal.SIGINT), _thread.interrupt_main])
def test_ctrl_c_ends_a_run_and_leaves_the_session(interrupt):
    run = endless()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, interrupt).start()
        run()
    assert run(5) == 5


def test_ctrl_c_at_any_moment_leaves_whole_steps():
    session, first = trainer(popart.ConstSGD(1), batches=4), server()
    step(session, np.ones((4, 3)))
    for delay in np.linspace(0, 0.01, 60):
        with pytest.raises(KeyboardInterrupt):
            signal_in(delay)
            for _ in range(100_000):
                step(session, np.ones((4, 3)))
    change = START - weight(session)
    assert change[0] > 0 and change[0] % 4 == 0 and (change == change[0]).all()
    assert server() is first


def test_a_signals_handler_may_call_during_a_run():
    session, y = doubler()
    run, results = endless(), []

    def handler(*_):
        results.append(step(session, X)[y])

    with handling(signal.SIGUSR1, handler):
        timer = signal_in(0.01, signal.SIGUSR1)
        assert run(30_000) == 30_000
        timer.join()
    np.testing.assert_array_equal(results, [2 * X])


def test_a_signals_handler_may_call_at_any_moment():
    (session, y), (other, _) = doubler(), doubler()
    results = []

    def handler(*_):
        results.append(step(other, -X)[y])
        if len(results) < 100:
            signal.setitimer(signal.ITIMER_REAL, 0.001)

    with handling(signal.SIGALRM, handler):
        handler()
        while len(results) < 100:
            np.testing.assert_array_equal(step(session, X)[y], 2 * X)
    np.testing.assert_array_equal(results, 100 * [-2 * X])


def test_a_step_is_one_call():
    session, _ = doubler()
    stepio = popart.PyStepIO({"x": X}, session.initAnchorArrays())
    before = _connection._connection._count
    session.run(stepio)
    assert _connection._connection._count == before + 1


def double(factor):
    session, y = doubler()
    return all((step(session, (factor + i) * X)[y] == 2 * (factor + i) * X).all() for i in range(20))


def test_threads_share_the_connection():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(double, range(0, 400, 100)))


def test_a_callback_may_wait_for_another_threads_call():
    (outer, y), (inner, _) = doubler(), doubler()
    output = np.zeros_like(X)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:

        def give(*_):
            return pool.submit(step, inner, X).result(PATIENCE)[y]

        outer.run(popart.PyStepIOCallback(give, id, lambda _: output, id))
    np.testing.assert_array_equal(output, 4 * X)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_an_emulator_of_its_own():
    session, y = doubler()

    def child():
        with pytest.raises(popart.poplar_system_runtime_error, match="forked"):
            step(session, X)
        assert double(1)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(PATIENCE)
    assert process.exitcode == 0
    np.testing.assert_array_equal(step(session, X)[y], 2 * X)


def test_handles_are_released():
    gc.collect()
    assert len({popart.Builder()._handle.slot for _ in range(100)}) <= 2


def test_a_new_emulator_follows_one_that_died():
    builder = popart.Builder()
    server().kill()
    with pytest.raises(popart.poplar_system_runtime_error, match="Killed") as caught:
        builder.getModelProto()
    assert caught.value.code == "server-ended"
    with pytest.raises(popart.poplar_system_runtime_error, match="has ended"):
        builder.getModelProto()
    assert double(1)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", 0),
        ("os._exit(3)", 3),
        ("Timer(0.2, os.kill, (os.getpid(), 9)).start(); run()", -signal.SIGKILL),
        ("Timer(0.2, os.kill, (os.getpid(), 2)).start(); run()", -signal.SIGINT),
        ("Thread(target=run, daemon=True).start(); time.sleep(0.2)", 0),
    ],
    ids=["end", "_exit", "killed in a run", "Ctrl-C in a run", "a thread in a run"],
)
def test_no_child_outlives_the_script(ending, status):
    script = f"""
import os, time, models, popart
from threading import Thread, Timer
run = models.endless()
print(popart._connection._connection._server._process.pid, flush=True)
{ending}"""
    words = [sys.executable, "-W", "error::ResourceWarning", "-c", script]
    result = subprocess.run(words, cwd=HERE, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == status
    assert result.stderr.splitlines()[-1:] == (["KeyboardInterrupt"] if status == -signal.SIGINT else [])
    deadline = time.monotonic() + PATIENCE
    while is_running(int(result.stdout)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_folder_from_another_version_says_what_to_do():
    script = "import popart; popart._installation.DIGEST = 'other'; popart.Builder()"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE)
    assert "another version of emu made the folder. Run `emu sdk" in result.stderr
