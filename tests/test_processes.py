"""The package works after a fork, from several threads at once, and where it cannot write."""

import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import factor_granule
from factor_granule import make_loans


def test_threads_may_fit_and_predict_at_once(classifier, fitted, loans):
    def work(_):
        return classifier().fit(*loans).explain(loans[0]), fitted.explain(loans[0])

    expected = fitted.explain(loans[0])
    with ThreadPoolExecutor(4) as pool:
        for own, shared in pool.map(work, range(4)):
            assert own.equals(expected) and shared.equals(expected)


def fit_on_two_threads(classifier):
    X, y = make_loans(50_000, random_state=0)  # A shorter table would start no thread.
    X = X[["income", "age"]]
    return classifier(n_jobs=2).fit(X, y).predict(X)


@pytest.mark.skipif(sys.platform != "linux", reason="Forking is usual only on Linux.")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")  # pytest's own threads.
def test_a_fork_after_a_threaded_fit_can_fit(classifier):
    expected = fit_on_two_threads(classifier)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_on_two_threads, [classifier]).get(600), expected)


FIRST_USE = """
from factor_granule import GranuleClassifier
print(GranuleClassifier(n=2).fit([[0.0], [1.0]], ["low", "high"]).predict([[0.9]])[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems keep caches elsewhere.")
def test_an_install_that_cannot_be_written_compiles_and_says_so(tmp_path):
    package, home = tmp_path / "factor_granule", tmp_path / "home"
    source = Path(factor_granule.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file where a folder is wanted stops every user, even root.
    for blocked in [home, *(it.parent / "__pycache__" for it in package.rglob("__init__.py"))]:
        blocked.touch()
    names = os.environ.keys() - {"NUMBA_CACHE_DIR", "XDG_CACHE_HOME"}
    environment = {name: os.environ[name] for name in names} | {"HOME": str(home)}

    def notices():
        command = [sys.executable, "-c", FIRST_USE]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
        )
        assert done.stdout == "high\n", done.stderr
        return done.stderr.count("compiling")

    assert notices() == 1
    home.unlink()
    home.mkdir()
    assert [notices(), notices()] == [1, 0]  # The machine code is kept in the user's home.


CALLEE = "from factor_granule.engine.kernels import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = "from .callee import inner, kernel\n@kernel\ndef outer():\n    return inner()\n"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_the_cache_follows_the_source_and_may_be_damaged(tmp_path):
    package = tmp_path / "factor_granule"
    source = Path(factor_granule.__file__).parent
    shutil.copytree(source / "engine", package / "engine", ignore=lambda *_: ["__pycache__"])
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def run(value, before=""):
        (package / "callee.py").write_text(CALLEE.format(value))
        program = f"from factor_granule.caller import outer; {before}print(outer())"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", program]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.stdout.strip() == str(value).encode(), done.stderr
        return b"compiling" in done.stderr

    assert [run(1), run(1), run(2)] == [True, False, True]
    for ending in ("nbi", "nbc"):
        for path in tmp_path.rglob(f"*.{ending}"):
            path.write_bytes(b"")
        assert [run(2), run(2)] == [True, False]
    assert run(3, FULL_DISK)


def test_a_model_can_be_pickled_while_its_first_prediction_is_made(classifier, loans):
    X, y = loans
    fitted = classifier().fit(X, y)

    class Meddler:
        """Predicts in the middle of the pickling, as a Dask worker's other thread may."""

        def __reduce__(self):
            fitted.predict(X)
            return int, ()

    held = vars(getattr(fitted.model_, "coordinates", fitted.model_))
    held.pop("is_plain", None)  # A sweep has worked this out in its fit.
    held.update(meddler=Meddler(), after=None)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))
