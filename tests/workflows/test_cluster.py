"""A Dask scheduler and two worker processes on loopback."""

import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

import flare_core
from flare_core.errors import InputError
from flare_core.workflows import cluster as dask_pool
from flare_core.workflows import parallel
from flare_core.workflows.cluster_task import Parcel, flare_task
from flare_core.workflows.comparing import training
from flare_core.workflows.demo import synthetic_cohort
from tests.workflows.in_process import measuring_here

PLAN = {"target": "Mine", "protocols": ("imbalanced",), "partitions": 3, "methods": ("lr",)}


class Cluster:
    """Its processes start in `folder`, and write one log."""

    def __init__(self, stack, folder):
        self.stack, self.folder, self.log = stack, folder, folder / "dask.log"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
        self.scheduler = self.start("scheduler", "--host", self.address, "--no-dashboard")
        self.client = stack.enter_context(Client(self.address, timeout=60, set_as_default=False))
        self.workers = {}

    def start(self, *words):
        listens = ["--dashboard-address", "127.0.0.1:0"]
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", "dask", *words, *listens]
            process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def man(self, count):
        """Start workers until there are so many."""
        while sum(worker.poll() is None for worker in self.workers.values()) < count:
            name = f"w{len(self.workers)}"
            options = ["--name", name, "--host", "127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
            self.workers[name] = self.start("worker", self.address, *options, "--local-directory", self.folder)
        self.client.wait_for_workers(count, timeout=60)

    def killer(self, *, after):
        """Return a progress callback that kills one busy worker, once some of the work is done. Another stays."""
        self.man(2)

        def progress(update):
            if not progress.killed and update.message.startswith(after):
                busy = [address for address, tasks in self.client.processing().items() if tasks]
                if busy:
                    progress.killed = self.workers[self.client.scheduler_info()["workers"][busy[0]]["name"]]
                    progress.killed.kill()
                    progress.killed.wait()

        progress.killed = None
        return progress


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path_factory.mktemp("cluster"))


@pytest.fixture
def cluster(running_cluster):
    running_cluster.man(1)
    return running_cluster


def on_cluster(address, work, items, files=lambda _: ()):
    results = parallel.spread(work, items, cluster=address, processes=1, threads=1, tick=lambda: None, files=files)
    return dict(results)


def test_measuring_gives_the_same_table_though_a_worker_is_killed(cluster, phantom_export, flare_home, tmp_path):
    (folder, cases), progress = phantom_export, cluster.killer(after="Measured 1")
    far = flare_core.measure(folder, site="N", masks_out=tmp_path / "far", cluster=cluster.address, progress=progress)
    assert progress.killed
    shutil.rmtree(flare_home / "measured")
    with measuring_here():
        here = flare_core.measure(folder, site="N", masks_out=tmp_path / "here")
    pd.testing.assert_frame_equal(far.table, here.table, rtol=1e-9)
    assert (len(far.table), far.table["case_id"].is_unique, far.refused) == (len(cases), True, ())
    masks = [{path.name: path.read_bytes() for path in (tmp_path / where).iterdir()} for where in ("far", "here")]
    assert masks[0] == masks[1]
    assert len(masks[0]) == 2 * len(cases)

    record = cluster.log.read_text() + cluster.client.run_on_scheduler(
        lambda dask_scheduler: str(list(dask_scheduler.transition_log))
    )
    assert "flare_task-" in record
    secrets = [*(case.patient_id for case in cases), *(case.accession for case in cases), *far.table["case_id"]]
    assert not [secret for secret in (*secrets, str(folder)) if secret in record]


def test_comparing_by_partition_gives_the_same_table_though_a_worker_is_killed(cluster, monkeypatch):
    cohort = synthetic_cohort({"Mine": 60, "A": 50}, features=14)
    here, progress = flare_core.compare(cohort, **PLAN), cluster.killer(after="Trained")
    monkeypatch.setattr(training, "LONG_S", 0)
    pd.testing.assert_frame_equal(flare_core.compare(cohort, cluster=cluster.address, progress=progress, **PLAN), here)
    assert progress.killed


def test_an_error_on_a_worker_is_named_by_its_type_and_never_logged(cluster):
    with pytest.raises(InputError, match=r"unexpected error \(ValueError\)") as raised:
        on_cluster(cluster.address, int, ["patient-4711"])
    assert "4711" not in cluster.log.read_text() + str(raised.value) + repr(Parcel.of("patient-4711"))


@pytest.mark.parametrize("theirs", [None, b"another scan"])
def test_a_file_that_a_worker_sees_otherwise_stops_the_job(cluster, tmp_path, monkeypatch, theirs):
    monkeypatch.chdir(tmp_path)  # A relative path stands in for a disk that is not shared.
    Path("scan.nii").write_bytes(b"scan")
    if theirs:
        (cluster.folder / "scan.nii").write_bytes(theirs)
    with pytest.raises(InputError, match=r"cannot see 'scan\.nii'"):
        on_cluster(cluster.address, len, ["scan.nii"], files=lambda name: [name])


def test_workers_of_another_version_are_refused(cluster, monkeypatch):
    assert "has FLARE 0.0" in flare_task("0.0", Parcel.of(len), Parcel.of(("", {}))).message
    theirs = flare_core.__version__
    monkeypatch.setattr(flare_core, "__version__", "0.0")
    with pytest.raises(InputError, match=f"worker has FLARE {theirs}, but this computer has FLARE 0.0"):
        flare_core.measure("unread", site="N", cluster=cluster.address)


def test_a_cluster_without_workers_or_without_its_scheduler_is_explained(tmp_path, monkeypatch):
    with ExitStack() as stack:
        empty = Cluster(stack, tmp_path)
        empty.client.close()
        monkeypatch.setattr(dask_pool, "NO_WORKER_S", 0.3)
        with pytest.raises(InputError, match="no worker"):
            on_cluster(empty.address, len, ["a"])
        monkeypatch.setattr(dask_pool, "NO_WORKER_S", 60)
        with pytest.raises(InputError, match="was lost"):
            list(parallel.spread(len, "a", cluster=empty.address, processes=1, threads=1, tick=empty.scheduler.kill))
        monkeypatch.setattr(dask_pool, "CONNECT_S", 0.5)
        for address in (empty.address, "nonsense://"):
            with pytest.raises(InputError, match="No Dask scheduler answers"):
                parallel.check_cluster(address)


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="extra 'cluster'"):
        flare_core.compare(synthetic_cohort({"Mine": 20}, features=14), cluster="tcp://127.0.0.1:1", **PLAN)
