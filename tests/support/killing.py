"""Opening a survey in another process, which may be killed in the middle."""

import multiprocessing
import os
import signal

from pymongo import monitoring

from fiftyone_mwd.survey.store.opening import open_survey

WRITES = {"insert", "update", "delete", "findAndModify", "createIndexes"}
_processes = multiprocessing.get_context("forkserver")  # so that FiftyOne is imported once
_processes.set_forkserver_preload([__name__])


class _Killer(monitoring.CommandListener):
    def __init__(self, writes):
        self.writes = writes

    def started(self, event):
        self.writes -= event.command_name in WRITES
        if self.writes < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def succeeded(self, event):
        pass

    failed = succeeded


def _open(name, writes):
    monitoring.register(_Killer(writes))
    open_survey(name)


def start_opening(name, *, killed_after_writes=float("inf")):
    process = _processes.Process(target=_open, args=(name, killed_after_writes))
    process.start()
    return process


def exit_code(process):
    process.join(120)
    return process.exitcode
