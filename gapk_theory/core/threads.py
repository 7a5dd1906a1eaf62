"""Count the cores, and keep the ranks of an MPI run from each taking them all."""

import os
import sys


def usable_cores() -> int:
    """Count the cores; a batch system may give this process only some of them."""
    return (
        len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    )


def share_cores() -> None:
    """Hold BLAS to one thread under MPI, unless the user has chosen a number."""
    mpi = sys.modules.get("mpi4py.MPI")
    chosen = any(
        f"{name}_NUM_THREADS" in os.environ for name in ("OMP", "OPENBLAS", "MKL")
    )
    if mpi and mpi.Is_initialized() and mpi.COMM_WORLD.size > 1 and not chosen:
        from threadpoolctl import threadpool_limits

        threadpool_limits(1, "blas")
