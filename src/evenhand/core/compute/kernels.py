"""How hot loops are compiled.

Kernels are serial and release the interpreter lock; threads run chunks. A cached kernel is not
rebuilt when a helper in another file changes, so a kernel calls only helpers in its own file, and
the instructions of `simd` and `simd_rows`.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from evenhand.core.time_limit import CLOCK

Function = TypeVar("Function", bound=Callable[..., Any])

# Each wrapper that is left out, here the one for callers in C, is machine code not to be made.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without preparing the compiler, which imports SciPy and much else and is
    a third of a short command's time. The compiler prepares itself if it is needed after all.
    """

    def load_overload(self, sig: object, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            try:
                return self._load_overload(sig, target_context)
            except (AttributeError, ImportError):
                # An upgrade leaves the old index behind, and it may name a class that is gone.
                self.flush()
        return None


def _compiled(function: Function, **options: object) -> Function:
    dispatcher = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:
        # Neither the package nor the home folder is writable: compile in every process.
        logging.getLogger("evenhand").debug("No cache folder for %s", function.__name__)
    return cast("Function", dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first use, with exact floating point."""
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, so its views of arrays are free."""
    return _compiled(function, _nrt=False)


def kernel_helper(function: Function) -> Function:
    """Part of a kernel, which allocates nothing. With no wrapper for Python it compiles faster."""
    return cast("Function", register_jitable(_nrt=False, **_OPTIONS)(function))


def fast_kernel(function: Function) -> Function:
    """A lean kernel with reordered sums, whose last bits depend on the processor, as BLAS's do."""
    return _compiled(function, _nrt=False, fastmath={"reassoc", "contract"})


class _Compiling(event.Listener):  # type: ignore[misc]
    """Says once why the program is slow, and keeps that time off the caller's limit."""

    announced = False

    def on_start(self, _: object) -> None:
        CLOCK.pause()
        if not self.announced:
            self.announced = True
            logging.getLogger("evenhand").info("Compiling for this machine; later runs are faster.")

    def on_end(self, _: object) -> None:
        CLOCK.resume()


event.register("numba:compile", _Compiling())
