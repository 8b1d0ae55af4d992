"""What is worked out once is worked out by one thread, and holds up no one who does not need it."""

import threading
from concurrent.futures import ThreadPoolExecutor

from evenhand.preferences.memo import SharedMemo


def test_a_slow_value_is_computed_once_and_delays_no_other_key():
    memo, started, release, calls = SharedMemo(), threading.Event(), threading.Event(), []

    def slow():
        calls.append(1)
        started.set()
        return release.wait(30)

    with ThreadPoolExecutor(3) as pool:
        waiting = [pool.submit(memo.get, "slow", slow) for _ in range(2)]
        started.wait(30)
        try:
            assert pool.submit(memo.get, "quick", lambda: 7).result(timeout=10) == 7
        finally:
            release.set()
    assert [future.result() for future in waiting] == [True, True]
    assert len(calls) == 1
