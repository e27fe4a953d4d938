"""Jobs on files. The command line, the batch workers and the studio all call `run`."""

from vidbw.jobs.job import Job, Progress, Result, run

__all__ = ["Job", "Progress", "Result", "run"]
