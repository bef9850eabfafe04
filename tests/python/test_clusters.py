"""Sweeps and fits through executors."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import osculate as osc


class Watched(Executor):
    """Counts the tasks of another executor. Given a `fuse`, which is a file, the second task
    removes it and kills its own worker; sent again, the task finds no fuse and runs."""

    def __init__(self, executor, fuse=None):
        self.executor, self.fuse, self.count, self.lock = executor, fuse, 0, threading.Lock()

    def submit(self, function, /, *arguments):
        with self.lock:
            self.count += 1
            fuse = self.fuse if self.count == 2 else None

        def task(*arguments):
            if fuse and fuse.exists():
                fuse.unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments)

        return self.executor.submit(task, *arguments)


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def prism(slide, tmp_path):
    """The slide, with a mesh whose file is gone by the time that workers need it."""
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    points = [f"v {np.cos(a) / 10} {np.sin(a) / 10} {z}\n" for a in angles for z in (-0.05, 0.05)]
    (tmp_path / "prism.obj").write_text("".join(points) + "# padding\n" * 10_000)
    slide["block.shape"] = osc.convex(tmp_path / "prism.obj")
    slide["simulation.time_step"] = 1e-4
    scene = osc.Scene.__new__(osc.Scene)
    scene.__setstate__(slide.__getstate__())
    (tmp_path / "prism.obj").unlink()
    return scene


@pytest.mark.parametrize("ending", [False, True], ids=["whole", "a worker ends"])
@pytest.mark.parametrize("work", ["sweep", "fit"])
def test_dask_gives_the_local_results(client, prism, slides, tmp_path, work, ending):
    def results(executor):
        if work == "fit":
            fitted = osc.calibrate(prism, "contact.friction", slides, executor=executor)
            return fitted.summary | {"seconds": 0}
        vary = {"contact.friction": np.linspace(0.1, 0.2, 60)}
        swept = osc.sweep(prism, vary, wrt="block.mass", executor=executor)
        return swept.errors, np.array(list(swept.columns.values())).tobytes()

    pids = set(client.run(os.getpid).values())
    if ending:
        (tmp_path / "fuse").touch()
    executor = Watched(client.get_executor(), tmp_path / "fuse")
    assert results(executor) == results(None)
    assert executor.count > 2
    assert (set(client.run(os.getpid).values()) != pids) == ending


def test_quick_cases_go_out_in_chunks(slide):
    slide["simulation.duration"] = 0.001
    with ThreadPoolExecutor(2) as pool:
        executor = Watched(pool)
        swept = osc.sweep(slide, {"block.velocity.x": np.arange(2000.0)}, executor=executor)
    assert 0 < executor.count < 200
    assert swept["block"].velocity[:, 0] == pytest.approx(np.arange(2000), abs=0.01)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_do_not_wait_on_this_processs_threads(slide, slides):
    local = osc.calibrate(slide, "contact.friction", slides)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        assert osc.calibrate(slide, "contact.friction", slides, executor=pool).cost == local.cost


def test_a_lost_executor_raises_its_own_error_with_the_result(slide):
    pool = ThreadPoolExecutor(1)
    pool.shutdown()
    with pytest.raises(RuntimeError, match="shutdown") as caught:
        osc.sweep(slide, {"block.mass": [1, 2]}, executor=pool)
    assert caught.value.result.errors == ["interrupted", "interrupted"]
