"""Runs native work so that Ctrl-C is honoured, and the user's code stays on the user's thread.

The work gets a thread of its own. The calling thread waits in Python, where signals are handled, and meanwhile runs
what the work asks of it: so models, connections and context variables never see another thread.
"""

from __future__ import annotations

import atexit
import datetime
import operator
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _core
from ._errors import Error, error
from ._result import Result

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", bound=Result)

Progress = Callable[[str, int, int], object]

POLL_SECONDS = 0.1
GRACE_SECONDS = 0.7
MOST_THREADS = 4096


class Process:
    """The jobs that are running, which matter when the process forks or ends."""

    def __init__(self) -> None:
        self.running: set[Job] = set()
        self.is_ending = False
        self.has_run_a_job = False
        self.forked_in_a_job = False
        self.lost_its_workers = False  # the pool of threads counts on them, but a fork does not copy them

    def after_fork(self) -> None:
        self.forked_in_a_job |= bool(self.running)
        self.lost_its_workers = self.has_run_a_job
        self.running = set()

    def stop_jobs(self) -> None:
        self.is_ending = True
        for job in self.running.copy():
            job.stop()
        deadline = time.monotonic() + GRACE_SECONDS
        try:
            while self.running and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS / 10)
        finally:
            if self.running:
                _core.abandon_outputs()

    def leave_if_ending(self) -> None:
        """A daemon thread must start nothing more, nor take a job that was cut short for a failed one."""
        if self.is_ending and threading.current_thread().daemon:
            raise SystemExit


process = Process()
os.register_at_fork(after_in_child=process.after_fork)
atexit.register(process.stop_jobs)


class Call:
    """A call that one thread makes for another."""

    def __init__(self, function: Callable[[], Any], *handed_on: type[BaseException]) -> None:
        self.function = function
        self.handed_on = handed_on  # the exceptions that go to the thread that asked
        self.value: Any = None
        self.failure: BaseException | None = None
        self.done = threading.Event()

    def make(self) -> None:
        try:
            self.value = self.function()
        except self.handed_on as failure:
            self.failure = failure
        self.done.set()

    def outcome(self) -> Any:
        if self.failure is not None:
            raise self.failure
        return self.value


class Job:
    """One run of native work, with the options that every job takes."""

    def __init__(
        self,
        *,
        threads: int | None = None,
        memory: str | int | None = None,
        now: str | datetime.date | None = None,
        progress: Progress | None = None,
    ) -> None:
        if process.forked_in_a_job:
            raise error(
                "forked",
                "this process was forked while a job was running, so locks that the job held are never released",
                "fork between jobs, or start processes with the 'spawn' or 'forkserver' method",
            )
        if threads is not None and not 1 <= operator.index(threads) <= MOST_THREADS:
            raise ValueError(f"threads takes a whole number from 1 to {MOST_THREADS}, not {threads}")
        if not isinstance(now, str | datetime.date | None):
            raise TypeError(f"now takes a datetime, a date or text, not {type(now).__name__}")
        if progress is not None and not callable(progress):
            raise TypeError(f"progress takes a function of a step, the work done and its total, not {progress!r}")
        clock = now.isoformat() if isinstance(now, datetime.date) else now
        threads = 1 if process.lost_its_workers else threads
        self.native = _core.Job(threads or 0, "" if memory is None else str(memory), clock or "")
        self.cause: BaseException | None = None  # the first exception of a function from `on_caller`
        self.kept: list[object] = []  # what the native job refers to only weakly
        self._progress = progress
        self._told = self.native.progress()
        self._calls: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self._caller: int | None = None  # the thread that waits in `run`

    def run(self, work: Callable[Concatenate[_core.Job, P], T], /, *arguments: P.args, **options: P.kwargs) -> T:
        """Gives `work(self.native, *arguments)`. Ctrl-C cancels it, and raises KeyboardInterrupt within a second."""
        whole = Call(lambda: work(self.native, *arguments, **options), BaseException)

        def work_and_tell() -> None:
            whole.make()
            process.running.discard(self)
            self._calls.put(None)

        thread = threading.Thread(target=work_and_tell, name="limno", daemon=True)
        self._caller = threading.get_ident()
        try:
            process.has_run_a_job = True
            process.running.add(self)
            process.leave_if_ending()
            thread.start()
            while not whole.done.is_set():
                self._attend()
        except BaseException:
            self.stop()
            # Work that is slow to notice, as in a library's call, ends by itself later.
            if thread.ident is None:
                process.running.discard(self)
            else:
                thread.join(GRACE_SECONDS)
            raise
        self._caller = None
        thread.join()
        process.leave_if_ending()
        outcome: T = whole.outcome()
        return outcome

    def stop(self) -> None:
        """Cancels the work, which then waits for no callback."""
        self.native.cancel()
        self._caller = None

    def on_caller(self, function: Callable[P, T], *, ends_job: bool = False) -> Callable[P, T]:
        """Wraps a callback of the work, so that it runs on the thread that waits in `run`.

        Its exception goes to the work, or with `ends_job` cancels the work and is raised by `run`.
        """

        def relay(*arguments: P.args, **options: P.kwargs) -> T:
            if threading.get_ident() == self._caller:
                return function(*arguments, **options)
            call = Call(lambda: function(*arguments, **options), *([] if ends_job else [Exception]))
            self._calls.put(call)
            while self._caller is not None and not call.done.wait(POLL_SECONDS):
                pass
            if not call.done.is_set():
                raise InterruptedError("the job was stopped")
            outcome: T = call.outcome()
            return outcome

        return relay

    def finish(self, result: R, worded: Callable[[str], str] = str.rstrip) -> R:
        """Gives the result, or raises its errors."""
        if result.errors:
            raise Error(result.errors, result, worded(result.messages)) from self.cause
        return result

    def _attend(self) -> None:
        try:
            call = self._calls.get(timeout=POLL_SECONDS)
        except queue.Empty:
            call = None
        if call:
            call.make()
            self.cause = call.failure if self.cause is None else self.cause
        if self._progress is not None and (latest := self.native.progress()) != self._told:
            self._told = step, done, total = latest
            self._progress(step.decode(errors="replace"), done, total)
