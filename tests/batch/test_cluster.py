import signal
import socket
import subprocess
import sys

import pandas as pd
import pytest

import deckwave as dw
from deckwave.batch import plan, pools, scan_archive
from tests.batch.archives import in_order, mixed_archive, read_hits
from tests.batch.cluster import cluster_in, wait_until

distributed = pytest.importorskip("distributed")

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

# A shard for each file, so that there is a midway to stop at.
DRIVER = "from deckwave.batch import plan; plan.SHARD_BYTES = 1; from deckwave.cli import main; main()"


@pytest.fixture(autouse=True)
def file_shards(monkeypatch):
    monkeypatch.setattr(plan, "SHARD_BYTES", 1)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    mixed_archive(folder)
    return folder


@pytest.fixture(scope="module")
def local(archive, tmp_path_factory):
    return scan_archive(archive, tmp_path_factory.mktemp("local"))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_in(tmp_path_factory.mktemp("cluster")) as started:
        started.start_worker()
        yield started


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster.address, set_as_default=False) as connected:
        connected.wait_for_workers(1, timeout=90)
        yield connected


def assert_same(output, done, local):
    pd.testing.assert_frame_equal(in_order(read_hits(output)), in_order(pd.read_parquet(local.shards)))
    assert done.summary | {"files": None} == local.summary | {"files": None}


def test_results_equal_the_local_run_when_a_worker_is_killed(archive, output, cluster, client, local):
    victim = cluster.start_worker("--name", "victim")
    client.wait_for_workers(2, timeout=90)
    [address] = [
        key for key, name in client.run(lambda dask_worker: dask_worker.name).items() if name == "victim"
    ]
    lost = []

    def kill_when_busy(stage, done, total):
        if stage == "Scoring files" and done >= 10 and not lost:
            victim.send_signal(signal.SIGSTOP)
            lost.extend(client.processing([address])[address])
            victim.send_signal(signal.SIGKILL if lost else signal.SIGCONT)

    done = scan_archive(archive, output, scheduler=cluster.address, progress=kill_when_busy)
    assert lost
    assert_same(output, done, local)
    loads = client.run(lambda: sys.modules["deckwave.batch.job"]._detector.cache_info().misses)
    assert list(loads.values()) == [1]


@pytest.mark.parametrize("on_cluster", [True, False], ids=["dask", "threads"])
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_stopped_driver_loses_and_doubles_nothing(
    archive, output, cluster, local, on_cluster, stop, status
):
    scheduler = cluster.address if on_cluster else None
    command = [sys.executable, "-c", DRIVER, "echo", "batch", archive, "-o", output]
    with subprocess.Popen(
        command + (["--scheduler", scheduler] if scheduler else []),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as driver:
        wait_until(lambda: driver.poll() is not None or any(output.glob("*.parquet")))
        driver.send_signal(stop)
        assert "Traceback" not in driver.communicate()[1]
    assert driver.returncode == status
    assert 0 < len(read_hits(output)) < local.summary["hits"]
    assert not (output / "summary.json").exists()

    done = scan_archive(archive, output, scheduler=scheduler)
    assert done.summary["files"]["reused"] >= 20
    assert_same(output, done, local)


def test_a_failed_write_on_a_worker(archive, output, cluster, client, local):
    def limit_file_size(size_bytes):
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))

    client.run(limit_file_size, 80_000)  # under the largest shard's features
    try:
        with pytest.raises(dw.InputError, match=r"output: cannot be written"):
            scan_archive(archive, output, scheduler=cluster.address)
    finally:
        client.run(limit_file_size, 1 << 30)
    assert not (output / "summary.json").exists()
    assert_same(output, scan_archive(archive, output, scheduler=cluster.address), local)


def test_a_lost_scheduler_ends_the_run(archive, output, tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "_CONNECT_S", 2)
    with cluster_in(tmp_path) as empty:
        monkeypatch.setattr(
            pools.warnings,
            "warn",
            lambda text, *_, **__: "waiting" in str(text) and empty.processes[0].kill(),
        )
        with pytest.raises(dw.DeviceError, match="was lost"):
            scan_archive(archive, output, scheduler=empty.address)


def test_no_scheduler(archive, output, monkeypatch):
    monkeypatch.setattr(pools, "_CONNECT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(dw.DeviceError, match="no Dask scheduler answers"):
            scan_archive(archive, output, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_a_missing_extra_names_its_command(archive, output, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(dw.DeviceError, match=r"\[cluster\]"):
        scan_archive(archive, output, scheduler="unused")
