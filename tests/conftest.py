"""What every test shares: the choice of number system, and a quick start of Python."""

import compileall
import gc

import proofs_check
import symudrl
from symudrl.claims.runner import ALLOCATIONS_PER_COLLECTION
from symudrl.evaluation import costs

# Which system a test runs in must not depend on the tests that ran before it.
costs.waive_start()
gc.set_threshold(ALLOCATIONS_PER_COLLECTION)


def pytest_sessionstart():
    """Compile the packages, as installing them does unless they are editable.

    Where Python writes no bytecode, each process that a test starts would compile them again.
    """
    for folder in *symudrl.__path__, *proofs_check.__path__:
        compileall.compile_dir(folder, quiet=2)


def pytest_collection_finish():
    """Spare the garbage collector the modules and tests, which live to the end."""
    gc.freeze()
