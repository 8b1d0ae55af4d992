"""One refit in a process of its own, so that it neither slows nor can crash the one that serves.

The job arrives on standard input, which then stays open: when it closes, the parent has gone. The
model goes into the ledger, and a failure's reason to standard output. No file is written.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

import cloudpickle

from evenhand.core.errors import InputError
from evenhand.ledger.errors import LedgerUnavailableError
from evenhand.ledger.ledger import Ledger
from evenhand.ledger.refits import Lease, Refits
from evenhand.recommender import storage
from evenhand.recommender.refitting import RefitSource

_NICENESS = 19
# The parent's path comes along, so that the same Evenhand and the same scorers are found.
_START = (
    "import os, sys; hasattr(os, 'nice') and os.nice({niceness}); sys.path[:] = sys.argv[1:]; "
    "from evenhand.recommender.refit_process import main; main()"
)


class RefitJob(NamedTuple):
    address: str
    """The ledger's. It may hold a password, so it is never put on a command line."""
    source: RefitSource
    digest: str
    lease: Lease


class RefitProcess:
    def __init__(self, job: RefitJob) -> None:
        self.lease = job.lease
        command = [sys.executable, "-P", "-c", _START.format(niceness=_NICENESS), *sys.path]
        # In a session of its own, Ctrl+C reaches only the parent, which then ends it.
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        # Sending waits for the child's imports, during which the lease must be renewed.
        self._sending = threading.Thread(target=self._send, args=(job,), daemon=True)
        self._sending.start()

    def has_ended(self, within: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(within)
        return self._process.returncode is not None

    def stop(self) -> str | None:
        """End the process if it still runs. Returns why it failed, if it did."""
        process = self._process
        assert process.stdin is not None and process.stdout is not None
        process.kill()
        code = process.wait()
        self._sending.join()
        with process.stdout, suppress(OSError), process.stdin:
            reason = process.stdout.read().decode(errors="replace").strip()
        if code < 0:
            return f"The refit was killed by signal {-code}."
        return (reason or f"The refit ended with code {code}.") if code else None

    def _send(self, job: RefitJob) -> None:
        assert self._process.stdin is not None
        try:
            # A scorer from a plugin or a script has no module that the child could import.
            cloudpickle.dump(job, self._process.stdin)
            self._process.stdin.flush()
        except OSError:
            pass  # The child has ended, and `stop` says why.
        except BaseException:
            self._process.kill()  # It would wait for the rest for ever.
            raise


def main() -> None:
    try:
        job: RefitJob = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        sys.exit(1)  # The parent went before it had sent the whole job.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    reasons, sys.stdout = sys.stdout, sys.stderr
    try:
        with Ledger(job.address) as ledger:
            model = storage.to_bytes(job.source.fit(ledger)._saved())
            Refits(ledger.database).publish(job.lease, model, job.digest)
    except (InputError, LedgerUnavailableError, MemoryError) as error:
        reasons.buffer.write((str(error) or "The refit ran out of memory.").encode())
        sys.exit(1)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
