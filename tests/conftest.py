import gc
import os

import pytest

for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):  # the workers have the cores already
    os.environ.setdefault(variable, "1")

pytest.register_assert_rewrite("arcade", "deciding")  # tests import them, and use them as plug-ins


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the tests out of the user's caches and away from the user's bank."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REFBANK_CACHE", os.fspath(tmp_path_factory.mktemp("cache")))
        patch.delenv("REFBANK_BANK", raising=False)
        yield


@pytest.fixture(scope="module", autouse=True)
def settled_heap():
    """Or each collection would search all that earlier modules have imported, such as torch."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def demo_bank(tmp_path_factory):
    """The demo's world, built once. Tests must not change it."""
    from refbank.building.build import BuildRequest, build_bank
    from refbank.demo import write_references

    references = tmp_path_factory.mktemp("world") / "regtest-references"
    write_references(references)
    return build_bank(BuildRequest(references, embedder="builtin")).bank


@pytest.fixture(scope="session")
def small_world(tmp_path_factory):
    """References of a few scenes, with their bank. Tests change `world`, which is a copy.

    So few don't show every pose before every wave, so the healthy runs that the tests use are learned.
    """
    from commands import QUICK, SMALL_WORLD, build
    from worlds import dumps_of, taught

    from refbank.bank.reader import open_bank
    from refbank.demo import write_references

    references = tmp_path_factory.mktemp("small") / "regtest-references"
    write_references(references, SMALL_WORLD)
    assert build(references).exit_code == 0
    runs = (("FISHING-1", None), ("FISHING-1", QUICK), ("PLAY-1", QUICK))
    taught(open_bank(references / ".refbank"), *((run[0], dumps_of(*run)) for run in runs))
    return references


@pytest.fixture
def world(small_world, tmp_path):
    from commands import copy_of

    return copy_of(small_world, tmp_path)


@pytest.fixture(scope="session")
def healthy_run(tmp_path_factory):
    """A correct run of FISHING-1. Tests must not change it."""
    from commands import BRISK

    from refbank.demo import write_run

    write_run(run := tmp_path_factory.mktemp("healthy") / "fishing-1", "FISHING-1", BRISK)
    return run
