"""What surrounds a GPU: SLURM's variables, a small /dev/shm, a silent network and an old card."""

import os
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
from lightning import Trainer
from lightning.pytorch.accelerators import CUDAAccelerator, MPSAccelerator
from lightning.pytorch.plugins.environments import MPIEnvironment
from lightning.pytorch.utilities import rank_zero_only

from taiyaku.alignment.neural.stream import default_workers
from taiyaku.encoders.hardware import choose_device
from taiyaku.encoders.loading import load_transformer
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.devices import on_each_device
from taiyaku.lightning_modules.cluster import accelerator_for, choose_launcher, default_precision
from tests.commands.runs import after_step, weights

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@pytest.fixture
def slurm(monkeypatch):
    """Sets a job's variables. Whatever a run adds to the environment is forgotten afterwards."""
    before = dict(os.environ)
    for left_by_an_earlier_run in ("MASTER_ADDR", "MASTER_PORT"):
        os.environ.pop(left_by_an_earlier_run, None)
    monkeypatch.setattr(rank_zero_only, "rank", 0)

    def enter(**variables):
        job = {
            "JOB_ID": 77,
            "JOB_NAME": "job",
            "NNODES": 1,
            "NODEID": 0,
            "PROCID": 0,
            "LOCALID": 0,
            "STEP_ID": 0,
        }
        os.environ.update(
            {f"SLURM_{name}": str(value) for name, value in (job | variables).items()}
        )

    yield enter
    os.environ.clear()
    os.environ.update(before)


def trainer_with(devices, strategy="ddp", num_nodes=1):
    options = {
        "accelerator": "cpu",
        "devices": devices,
        "strategy": strategy,
        "num_nodes": num_nodes,
        "plugins": [],
    }
    choose_launcher(options)
    return Trainer(**options, logger=False)


@pytest.mark.slow
def test_a_job_of_one_task_starts_a_process_for_each_device(cli, slurm, tiny_bert):
    predict = (
        "predict",
        "--config",
        "align",
        "--model.encoder",
        tiny_bert,
        "--data.buffer_size",
        30,
    )
    alone = cli(*predict).out
    slurm(NTASKS=1, NTASKS_PER_NODE=1)
    both = cli.apart(
        *predict, "--config", "ddp", "--trainer.devices", 2, "--trainer.accelerator", "cpu"
    )
    assert (both.out, both.err.count("2 × cpu"), both.err.count("Wrote 120")) == (alone, 1, 1)


@pytest.mark.parametrize("task", [0, 3])
def test_a_run_on_one_device_is_its_own_in_a_job_of_several_tasks(cli, slurm, tiny_bert, task):
    predict = ("predict", "--config", "align", "--model.encoder", tiny_bert)
    alone = cli(*predict).out
    slurm(NTASKS=4, PROCID=task, LOCALID=task)
    found = cli(*predict)
    assert (found.out, "Wrote 120" in found.err) == (alone, True)


@pytest.mark.parametrize(
    ("variables", "devices", "nodes", "size", "rank", "starts_others"),
    [
        ({"NTASKS": 1}, 8, 1, 8, 0, True),
        ({"NTASKS": 4, "PROCID": 2, "LOCALID": 2}, "auto", 1, 4, 2, False),
        (
            {
                "NTASKS": 16,
                "NNODES": 2,
                "NTASKS_PER_NODE": 8,
                "PROCID": 9,
                "LOCALID": 1,
                "NODEID": 1,
            },
            8,
            2,
            16,
            9,
            False,
        ),
        (
            {"NTASKS": 2, "NNODES": 2, "NTASKS_PER_NODE": 1, "PROCID": 1, "NODEID": 1},
            8,
            2,
            16,
            8,
            True,
        ),
    ],
)
def test_every_device_of_a_job_gets_a_rank(
    slurm, variables, devices, nodes, size, rank, starts_others
):
    slurm(**variables, NODELIST="node[3-4]")
    trainer = trainer_with(devices, num_nodes=nodes)
    environment = trainer.strategy.cluster_environment
    assert (trainer.world_size, trainer.global_rank) == (size, rank)
    assert environment.creates_processes_externally != starts_others
    assert nodes == 1 or (environment.main_address, environment.main_port) == ("node3", 15077)


def test_a_batch_script_without_srun_waits_for_no_other_task(slurm):
    slurm(NTASKS=8, NTASKS_PER_NODE=8)
    os.environ["ENVIRONMENT"] = "BATCH"
    del os.environ["SLURM_STEP_ID"]
    assert not trainer_with(8).strategy.cluster_environment.creates_processes_externally


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"NTASKS": 4}, "--ntasks-per-node"), ({"NTASKS": 4, "NNODES": 2}, "num_nodes 2")],
)
def test_a_job_that_does_not_fit_the_trainer_is_refused(slurm, variables, cause):
    slurm(**variables)
    with pytest.raises(TaiyakuError, match=cause):
        trainer_with(2)


def test_slurms_warning_saves_and_requeues_and_the_run_goes_on(
    cli, fit, slurm, write, tmp_path, monkeypatch
):
    cli(*fit("mlm", tmp_path / "whole"))
    slurm(NTASKS=1)
    write("bin/scontrol", f'#!/bin/sh\necho "$@" > {tmp_path}/asked\n').chmod(0o755)
    os.environ["PATH"] = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    with monkeypatch.context() as patch:
        after_step(patch, 2, lambda: signal.raise_signal(signal.SIGUSR1))
        with pytest.raises(SystemExit, match=r"^143$"):
            cli(*fit("mlm", tmp_path / "run"))
    assert (tmp_path / "asked").read_text() == "requeue 77\n"
    assert torch.load(tmp_path / "run/checkpoints/last.ckpt")["global_step"] == 3
    assert "Going on from" in cli(*fit("mlm", tmp_path / "run")).err
    torch.testing.assert_close(weights(tmp_path / "run"), weights(tmp_path / "whole"))


def test_workers_need_no_shared_memory(cli, fit, tiny_bert, tmp_path, monkeypatch):
    share = torch.UntypedStorage._share_fd_cpu_

    def noted(storage):
        # A refusal would hang the test, as a full /dev/shm does.
        (tmp_path / "shared").touch()
        return share(storage)

    monkeypatch.setattr(torch.UntypedStorage, "_share_fd_cpu_", noted)
    predict = (
        "predict",
        "--config",
        "align",
        "--model.encoder",
        tiny_bert,
        "--data.buffer_size",
        30,
    )
    assert cli(*predict, "--data.num_workers", 2).out == cli(*predict, "--data.num_workers", 0).out
    for config in ("mt_mlm", "cohesion", "align_finetune"):
        cli(*fit(config, tmp_path / config, "--data.num_workers", 1, "--trainer.max_steps", 1))
    assert not (tmp_path / "shared").exists()
    next(iter(torch.utils.data.DataLoader([torch.ones(9)], batch_size=None, num_workers=1)))
    assert (tmp_path / "shared").exists()


@pytest.mark.slow
def test_a_cached_model_asks_nothing_of_a_hub_that_never_answers():
    load_transformer(MINILM, 1)
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.setblocking(False)
        silent = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "no_proxy": "127.0.0.1",
        }
        script = f"from taiyaku.encoders import loading; loading.load_transformer({MINILM!r}, 1)"
        root = Path(__file__).parents[2]
        subprocess.run(
            [sys.executable, "-c", script],
            cwd=root,
            env=os.environ | silent,
            check=True,
            timeout=120,
        )
        with pytest.raises(BlockingIOError):
            hub.accept()


@pytest.mark.parametrize(
    ("capability", "works"),
    [((7, 0), False), ((7, 5), True), ((8, 9), True), ((11, 0), False), ((13, 0), True)],
)
def test_a_gpu_without_kernels_gets_the_remedy(monkeypatch, capability, works):
    answers = {"is_available": True, "device_count": 1, "get_device_capability": capability}
    for name, answer in (
        answers | {"get_arch_list": ["sm_75", "sm_80", "sm_90a", "compute_120"]}
    ).items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    if works:
        assert choose_device().type == "cuda"
    else:
        with pytest.raises(TaiyakuError, match=r"no kernels.*--device cpu"):
            choose_device()


@pytest.mark.parametrize(
    ("device", "cause"), [("cuda:99", "no device cuda:99"), ("gpu", "cpu, cuda")]
)
def test_a_device_that_is_not_there_is_refused(cli, tiny_bert, device, cause):
    assert cause in cli.error(
        "score-pairs", "taiyaku:sample", "--encoder", tiny_bert, "--device", device
    )


def test_a_rank_predicts_in_its_own_gpus_format_and_trains_in_one_that_all_have(monkeypatch):
    generations = [(7, 5), (9, 0), (8, 0)]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        torch.cuda, "get_device_capability", lambda device: generations[device.index]
    )
    monkeypatch.setattr(CUDAAccelerator, "parse_devices", lambda devices: devices)
    monkeypatch.setenv("LOCAL_RANK", "1")
    unlike, recent = ({"accelerator": "auto", "devices": devices} for devices in ([0, 1], [1, 2]))
    assert default_precision(unlike, shares_gradients=False) == "bf16-mixed"
    assert default_precision(unlike, shares_gradients=True) == "16-mixed"
    assert default_precision(recent, shares_gradients=True) == "bf16-mixed"


def test_apple_silicon_uses_its_cpu_unless_mps_is_asked_for(cli, tiny_bert, monkeypatch):
    monkeypatch.setattr(MPSAccelerator, "is_available", staticmethod(lambda: True))
    assert "1 × cpu" in cli("validate", "--config", "mlm", "--model.encoder", tiny_bert).err
    assert accelerator_for({"accelerator": "mps"}) == "mps"


def note_workers(folder, rank, device):
    os.sched_getaffinity = lambda _: set(range(12))
    (folder / str(rank)).write_text(str(default_workers("cuda")))


@pytest.mark.slow
def test_the_ranks_of_a_command_share_the_cores_among_their_workers(forked, tmp_path):
    on_each_device(partial(note_workers, tmp_path), "cpu", 2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["5", "5"]


@pytest.mark.parametrize(
    ("variables", "asked"), [({}, False), ({"OMPI_COMM_WORLD_SIZE": "2"}, True)]
)
def test_mpi_is_started_only_under_its_own_launcher(monkeypatch, variables, asked):
    calls = []
    monkeypatch.setattr(MPIEnvironment, "detect", lambda: calls.append("MPI_Init"))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    trainer_with(1, "auto")
    assert bool(calls) == asked
