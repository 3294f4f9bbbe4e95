"""A run's processes and devices: on one machine, under SLURM, and what is refused."""

import logging
import signal
import subprocess
from collections.abc import Callable
from datetime import timedelta
from os import environ
from typing import Any

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.accelerators import CPUAccelerator, CUDAAccelerator
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from lightning.pytorch.strategies import ParallelStrategy
from lightning.pytorch.utilities import rank_zero_only
from torch import distributed

from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.errors import TaiyakuError

log = logging.getLogger(__name__)

_PRECISIONS = {torch.bfloat16: "bf16-mixed", torch.float16: "16-mixed", torch.float32: "32-true"}
# What mpirun, in its several makes, and LSF set for their processes.
_OTHER_LAUNCHERS = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMI_RANK", "PMIX_RANK", "LSB_JOBID"}


def refuse_sharding(strategy: object) -> None:
    """`strategy` is a Trainer's, or its name."""
    name = strategy if isinstance(strategy, str) else type(strategy).__name__
    if any(kind in name.lower() for kind in ("fsdp", "deepspeed", "modelparallel")):
        raise TaiyakuError(
            f"The strategy {name} shards the weights, but Taiyaku's forward pass reads each "
            "layer's weights itself. Use ddp, and save memory with "
            "optimizer.gradient_checkpointing or optimizer.adapter_rank."
        )


def _gpus(options: dict[str, Any]) -> list[int]:
    """Those that a Trainer with these `options` takes on this node."""
    accelerator = options["accelerator"]
    wanted = accelerator in ("auto", "gpu", "cuda") or isinstance(accelerator, CUDAAccelerator)
    if not (wanted and torch.cuda.is_available()):
        return []
    devices = options["devices"]
    return CUDAAccelerator.parse_devices(-1 if devices == "auto" else devices) or []


def accelerator_for(options: dict[str, Any]) -> Any:
    """`auto` is CUDA or the CPU. Lightning would also pick Apple's MPS, which is untried here."""
    chosen = options["accelerator"]
    return "cpu" if chosen == "auto" and not _gpus(options) else chosen


def device_of_this_rank(options: dict[str, Any]) -> str:
    """Before there is a Trainer to ask."""
    gpus = _gpus(options)
    rank = int(environ.get("LOCAL_RANK") or environ.get("SLURM_LOCALID") or 0)
    return f"cuda:{gpus[rank % len(gpus)]}" if gpus else "cpu"


def default_precision(options: dict[str, Any], shares_gradients: bool) -> str:
    """The fastest on this rank's device. Ranks that share gradients take what all GPUs can do."""
    dtype = fastest_dtype(device_of_this_rank(options))
    if shares_gradients and any(fastest_dtype(f"cuda:{gpu}") != dtype for gpu in _gpus(options)):
        dtype = torch.float16
    return _PRECISIONS[dtype]


def refuse_mixed_precisions(trainer: Trainer) -> None:
    """float16 scales its gradients, so their mean with another rank's bfloat16 would be wrong."""
    agrees = trainer.precision == trainer.strategy.broadcast(trainer.precision)
    if not trainer.strategy.reduce_boolean_decision(agrees):
        raise TaiyakuError(
            "The nodes have GPUs of unlike kinds. Give all of them --trainer.precision 16-mixed."
        )


def patient_barrier() -> Callable[[], object]:
    """A barrier that outlasts the group's time-out, though it does not wait for a dead rank.

    Every rank must call this at the same point.
    """
    if not (distributed.is_available() and distributed.is_initialized()):
        return lambda: None
    group = distributed.new_group(backend="gloo", timeout=timedelta(days=365))
    return lambda: distributed.barrier(group)


def choose_launcher(options: dict[str, Any]) -> None:
    """Add to a Trainer's `options` how its processes are started, unless that is settled."""
    plugins = options["plugins"]
    is_chosen = any(isinstance(plugin, ClusterEnvironment) for plugin in plugins)
    if is_chosen or TorchElasticEnvironment.detect():
        return
    if "SLURM_NTASKS" in environ:
        plugins.append(_launcher_under_slurm(options))
    elif _OTHER_LAUNCHERS.isdisjoint(environ):
        # Left to look for a launcher, Lightning starts MPI wherever mpi4py is installed, and that
        # can abort a process.
        plugins.append(LightningEnvironment())


def _launcher_under_slurm(options: dict[str, Any]) -> ClusterEnvironment:
    """Lightning expects a task for each device.

    Here a job may also have a task for each node, which starts the processes for its devices, and a
    run on one device is a run of its own in any job.
    """
    tasks = int(environ["SLURM_NTASKS"])
    nodes = int(environ.get("SLURM_NNODES", 1))
    devices = options["devices"]
    wanted_nodes = options["num_nodes"]
    wanted_devices = None
    if devices not in ("auto", -1, "-1"):
        wanted_devices = len(_gpus(options)) or CPUAccelerator.parse_devices(devices)
    strategy = options["strategy"]
    is_parallel = isinstance(strategy, ParallelStrategy) or "ddp" in str(strategy)
    is_alone = wanted_devices == wanted_nodes == 1 and not is_parallel
    # A batch script and an interactive shell see the job's variables, but are one process.
    is_script = environ.get("ENVIRONMENT") == "BATCH" and "SLURM_STEP_ID" not in environ
    if is_alone or is_script or SLURMEnvironment.job_name() in ("bash", "interactive"):
        tasks = nodes = 1
    if wanted_nodes != nodes:
        other_remedy = ", or start it with srun on each node" if nodes == 1 else ""
        raise TaiyakuError(
            f"trainer.num_nodes is {wanted_nodes}, but this command runs on {nodes}. Give "
            f"--trainer.num_nodes {nodes}{other_remedy}."
        )
    if tasks == nodes:
        _launch_on_this_node(nodes)
        return LightningEnvironment()
    each = int(environ.setdefault("SLURM_NTASKS_PER_NODE", str(tasks // nodes)))
    if each * nodes != tasks or wanted_devices not in (None, each):
        raise TaiyakuError(
            f"SLURM started {tasks} tasks on {nodes} nodes, for --trainer.devices {devices}. Set "
            "--ntasks-per-node to the number of devices on a node, or to 1."
        )
    if not wanted_devices:
        options["devices"] = each
    return SLURMEnvironment()


def _launch_on_this_node(nodes: int) -> None:
    if nodes > 1:
        environ.setdefault("SLURM_NTASKS_PER_NODE", "1")
        # The address and the port that Lightning takes for a SLURM job.
        slurm = SLURMEnvironment()
        environ.update(
            MASTER_ADDR=slurm.main_address,
            MASTER_PORT=str(slurm.main_port),
            NODE_RANK=environ["SLURM_NODEID"],
        )
    elif "LOCAL_RANK" not in environ:
        # Whichever task of the job this is, it is the first rank of its own run.
        rank_zero_only.rank = 0  # type: ignore[attr-defined]
        logging.getLogger("taiyaku").setLevel(logging.INFO)


def requeue(trainer: Trainer) -> None:
    """Ask SLURM to run this job again. Only the first rank does."""
    if not trainer.is_global_zero:
        return
    job = environ["SLURM_JOB_ID"]
    if array := environ.get("SLURM_ARRAY_JOB_ID"):
        job = f"{array}_{environ['SLURM_ARRAY_TASK_ID']}"
    try:
        subprocess.run(["scontrol", "requeue", job], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        log.warning("SLURM did not requeue job %s (%s). Submit it again.", job, error)


def requeue_signal(trainer: Trainer) -> int | None:
    """The signal with which SLURM warns that a job's time is ending, unless requeueing is off."""
    launcher = trainer._accelerator_connector.cluster_environment
    if "SLURM_JOB_ID" in environ and getattr(launcher, "auto_requeue", True):
        return getattr(launcher, "requeue_signal", signal.SIGUSR1)
    return None
