import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from conjugacy import InputError
from conjugacy.studies.parallel import Crash, map_tasks


def processes(count=2):
    return ProcessPoolExecutor(count, mp_context=multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module", params=["none", "threads", "processes"])
def executor(request):
    if request.param == "none":
        yield None
        return
    with ThreadPoolExecutor(2) if request.param == "threads" else processes() as pool:
        yield pool


def test_results_keep_the_order_of_the_tasks(executor):
    offset = 10

    def slowest_first(task):
        time.sleep(0.05 if task == 0 else 0)
        return task + offset

    assert map_tasks(slowest_first, range(5), executor=executor, label="") == [10, 11, 12, 13, 14]


def test_tasks_and_results_may_be_lambdas(executor):
    [result] = map_tasks(lambda f: lambda: f() + 1, [lambda: 1], executor=executor, label="")
    assert result() == 2


def test_an_exception_is_handed_back_and_the_rest_go_on(executor):
    def work(task):
        if task == "exit":
            sys.exit(1)
        if task == "bad":
            raise InputError("Mend it.")
        return 1 / task

    tasks = [0, "exit", "bad", 4]
    divided, left, refused, fine = map_tasks(work, tasks, executor=executor, label="")
    assert str(divided) == "ZeroDivisionError: division by zero"
    assert "in work" in divided.traceback
    assert left.kind == "SystemExit"
    assert isinstance(divided.error("Task 1 failed."), RuntimeError)
    assert isinstance(refused.error("Task 3 failed."), InputError)
    assert str(refused.error("Task 3 failed.")) == "Task 3 failed. Mend it."
    assert fine == 0.25


def test_a_dead_process_is_a_crash():
    with processes(1) as pool:
        results = map_tasks(lambda task: os._exit(1), range(3), executor=pool, label="")
    assert [type(result) for result in results] == [Crash] * 3
    assert results[0].kind == "BrokenProcessPool"


def test_ctrl_c_cancels_what_has_not_begun():
    begun = []

    def work(task):
        begun.append(task)
        if task == 0:
            raise KeyboardInterrupt
        time.sleep(0.05)

    with ThreadPoolExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        map_tasks(work, range(100), executor=pool, label="")
    assert len(begun) < 100


def test_what_cannot_be_pickled_is_refused_for_processes_alone():
    lock = threading.Lock()
    with ThreadPoolExecutor(1) as pool:
        assert map_tasks(lambda task: lock.locked(), [0], executor=pool, label="") == [False]
    with processes() as pool, pytest.raises(InputError, match="cannot be sent"):
        map_tasks(lambda task: lock.locked(), [0], executor=pool, label="")


def test_a_number_is_no_executor():
    with pytest.raises(InputError, match=r"ProcessPoolExecutor\(4\)"):
        map_tasks(abs, [0], executor=4, label="")
