"""How a run's processes are started under SLURM, and the ways of computing that the modules cannot
take.
"""

import logging
import os
import signal
import subprocess
from collections.abc import Callable
from datetime import timedelta
from functools import partial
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
            f"The strategy {name} shards the weights, but Taiyaku's forward pass reads each layer's weights itself. "
            "Use ddp, and save memory with optimizer.gradient_checkpointing or optimizer.adapter_rank."
        )


def _gpus(options: dict[str, Any]) -> list[int]:
    """Those that a Trainer with these `options` takes on this node."""
    accelerator = options["accelerator"]
    devices = options["devices"]
    if not (accelerator in ("auto", "gpu", "cuda") or isinstance(accelerator, CUDAAccelerator)):
        return []
    if not torch.cuda.is_available():
        return []
    return CUDAAccelerator.parse_devices(-1 if devices == "auto" else devices) or []


def accelerator_for(options: dict[str, Any]) -> Any:
    """`auto` is CUDA or the CPU. Lightning would also pick Apple's MPS, on which nothing here has
    run.
    """
    return (
        "cpu"
        if options["accelerator"] == "auto" and not torch.cuda.is_available()
        else options["accelerator"]
    )


def own_device(options: dict[str, Any]) -> str:
    """The device of this process, before there is a Trainer to ask."""
    gpus = _gpus(options)
    rank = int(os.environ.get("LOCAL_RANK") or os.environ.get("SLURM_LOCALID") or 0)
    return f"cuda:{gpus[rank % len(gpus)]}" if gpus else "cpu"


def default_precision(options: dict[str, Any], shares_gradients: bool) -> str:
    """The fastest on this process's device.

    Ranks that share gradients take what all GPUs of the node can do.
    """
    gpus = _gpus(options) if shares_gradients else []
    dtypes = {
        fastest_dtype(device) for device in [f"cuda:{gpu}" for gpu in gpus] or [own_device(options)]
    }
    return _PRECISIONS[torch.float16 if len(dtypes) > 1 else dtypes.pop()]


def refuse_mixed_precisions(trainer: Trainer) -> None:
    """float16 scales its gradients, so their mean with another rank's bfloat16 ones would be wrong."""
    strategy = trainer.strategy
    if not strategy.reduce_boolean_decision(
        strategy.broadcast(trainer.precision) == trainer.precision
    ):
        raise TaiyakuError(
            "The nodes have GPUs of unlike kinds. Give all of them --trainer.precision 16-mixed."
        )


def patient_barrier() -> Callable[[], object]:
    """A barrier at which ranks wait for each other past their group's time-out, though not for one
    that has died.

    Every rank must call this at the same point.
    """
    if not (distributed.is_available() and distributed.is_initialized()):
        return lambda: None
    return partial(
        distributed.barrier, distributed.new_group(backend="gloo", timeout=timedelta(days=365))
    )


def _processes_on_a_node(options: dict[str, Any]) -> int | None:
    """None if the user has left that to the hardware."""
    if options["devices"] in ("auto", -1, "-1"):
        return None
    return len(_gpus(options)) or CPUAccelerator.parse_devices(options["devices"])


def slurm_options(options: dict[str, Any], plugins: list[Any]) -> dict[str, Any]:
    """What a Trainer's `options` need in a SLURM job.

    Lightning expects a task for each device. Here a job may also have a task for each node, which
    starts the processes for its devices, and a run on one device is a run of its own in any job.
    """
    environ = os.environ
    chosen = (
        any(isinstance(plugin, ClusterEnvironment) for plugin in plugins)
        or TorchElasticEnvironment.detect()
    )
    if chosen:
        return {}
    if "SLURM_NTASKS" not in environ:
        # Left to look for a launcher, Lightning starts MPI wherever mpi4py is installed, and that
        # can abort a process.
        return (
            {}
            if environ.keys() & _OTHER_LAUNCHERS
            else {"plugins": [*plugins, LightningEnvironment()]}
        )
    tasks = int(environ["SLURM_NTASKS"])
    nodes = int(environ.get("SLURM_NNODES", 1))
    strategy = options["strategy"]
    wanted = _processes_on_a_node(options)
    parallel = isinstance(strategy, ParallelStrategy) or "ddp" in str(strategy)
    alone = wanted == 1 and options["num_nodes"] == 1 and not parallel
    # A batch script and an interactive shell see the job's variables, but are one process.
    in_script = environ.get("ENVIRONMENT") == "BATCH" and "SLURM_STEP_ID" not in environ
    if alone or in_script or SLURMEnvironment.job_name() in ("bash", "interactive"):
        tasks = nodes = 1
    if options["num_nodes"] != nodes:
        remedy = f"Give --trainer.num_nodes {nodes}" + ", or start it with srun on each node" * (
            nodes == 1
        )
        raise TaiyakuError(
            f"trainer.num_nodes is {options['num_nodes']}, but this command runs on {nodes}. {remedy}."
        )
    if tasks == nodes:
        _launch_on_this_node(nodes)
        return {"plugins": [*plugins, LightningEnvironment()]}
    each = int(environ.get("SLURM_NTASKS_PER_NODE", tasks // nodes))
    if each * nodes != tasks or wanted not in (None, each):
        raise TaiyakuError(
            f"SLURM started {tasks} tasks on {nodes} nodes, for --trainer.devices {options['devices']}. Set "
            "--ntasks-per-node to the number of devices on a node, or to 1."
        )
    environ["SLURM_NTASKS_PER_NODE"] = str(each)
    return {
        "plugins": [*plugins, SLURMEnvironment()],
        "devices": options["devices"] if wanted else each,
    }


def _launch_on_this_node(nodes: int) -> None:
    environ = os.environ
    if nodes > 1:
        slurm = SLURMEnvironment.resolve_root_node_address(
            environ.get("SLURM_NODELIST", "127.0.0.1")
        )
        environ.setdefault("MASTER_ADDR", slurm)
        # The port that Lightning takes for a SLURM job.
        environ.setdefault("MASTER_PORT", str(15000 + int(environ.get("SLURM_JOB_ID", "0")[-4:])))
        environ["NODE_RANK"] = environ["SLURM_NODEID"]
    elif "LOCAL_RANK" not in environ:
        # Whichever task of the job this is, it is the first rank of its own run.
        rank_zero_only.rank = 0  # type: ignore[attr-defined]
        logging.getLogger("taiyaku").setLevel(logging.INFO)


def requeue() -> None:
    """Ask SLURM to run this job again."""
    environ = os.environ
    in_array = "SLURM_ARRAY_JOB_ID" in environ
    job = (
        f"{environ['SLURM_ARRAY_JOB_ID']}_{environ['SLURM_ARRAY_TASK_ID']}"
        if in_array
        else environ["SLURM_JOB_ID"]
    )
    try:
        subprocess.run(["scontrol", "requeue", job], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        log.warning("SLURM did not requeue job %s (%s). Submit it again.", job, error)


def requeue_signal(trainer: Any) -> int | None:
    """The signal with which SLURM warns that a job's time is ending, unless the user has turned
    requeueing off.
    """
    environment = trainer._accelerator_connector.cluster_environment
    if isinstance(environment, SLURMEnvironment):
        return (
            environment.requeue_signal
            if environment.auto_requeue and "SLURM_JOB_ID" in os.environ
            else None
        )
    return signal.SIGUSR1 if "SLURM_JOB_ID" in os.environ else None
