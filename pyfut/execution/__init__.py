"""Chunks of work over threads or an executor, with progress and checkpoints."""

from pyfut.execution.runner import Chunk, Runner, in_threads, spans
from pyfut.execution.workers import available_cores, check_cancelled, inside_task

__all__ = ["Chunk", "Runner", "available_cores", "check_cancelled", "in_threads", "inside_task", "spans"]
