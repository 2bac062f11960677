"""Make small mistakes in the source, one at a time, and count those that the tests catch.

    python -m tools.mutate msxbench/isa msxbench/dap --count 50 --seconds 6
    python -m tools.mutate msxbench/disks --tests tests/disks --resume

Each mistake is made in a copy of the checkout, and tried with the tests that run its line. What a
test runs in another process does not count as run. It needs `fork`, so not Windows.
"""

import argparse
import gc
import os
import pkgutil
import random
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import hypothesis
import pytest

from tools.compiling.sources import COMPILED, module
from tools.mutate import processes
from tools.mutate.mutants import Mutant, mutants_of
from tools.mutate.reach import Reach, caches_in, tracer
from tools.mutate.trying import Trials

CAUGHT = Path("build", "caught-mutants.txt").resolve()
LOG = CAUGHT.with_name("mutate.log")  # what pytest prints


class Campaign:
    """A plugin that takes the place of pytest's own loop over the tests."""

    def __init__(self, args: argparse.Namespace, options: list[str]) -> None:
        self._args, self._options = args, options
        self._out = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
        self._caught = set(CAUGHT.read_text().splitlines()) if args.resume else set()
        self._chosen = {path: self._choose(path) for path in args.paths}
        self.files = sorted({each.path for chosen in self._chosen.values() for each in chosen})

    def run(self) -> int:
        self._importing = tracer(self.files)
        self._importing.start()
        with LOG.open("w") as log:
            os.dup2(log.fileno(), sys.stdout.fileno())
        status = pytest.main([*self._options, *self._args.tests], plugins=[self])
        if status:
            print(f"the tests could not be run: see {LOG}", file=self._out)
        return status

    def _choose(self, path: Path) -> list[Mutant]:
        files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
        mutants = [mutant for file in files for mutant in mutants_of(file)]
        count = min(self._args.count or len(mutants), len(mutants))
        numbers = random.Random(self._args.seed).sample(range(len(mutants)), count)
        return [mutants[number] for number in sorted(numbers)]

    def pytest_collection(self) -> None:
        hypothesis.settings.register_profile(
            "unshrunk", hypothesis.settings(), phases=["explicit", "generate"]
        )
        hypothesis.settings.load_profile("unshrunk")

    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or not session.items:
            return None
        for each in pkgutil.walk_packages(["msxbench"], "msxbench."):
            if not each.name.endswith(("__main__", "_compiled")):
                import_module(each.name)
        self._importing.stop()
        data = self._importing.get_data()
        on_import = {(f, line) for f in self.files for line in data.lines(str(f.resolve())) or []}
        self._build_the_bioses()
        reach = processes.forked(lambda: Reach().measure(session.items, self.files), None)
        for name in sorted(reach.failing):
            print("left out, as it fails anyway:", name, file=self._out)
        trials = Trials(session.items, reach, on_import, self._args.seconds, self._options)
        gc.freeze()
        for path, mutants in self._chosen.items():
            caught = sum(self._try(mutant, trials) for mutant in mutants)
            print(f"{path}: {caught} of {len(mutants)} caught", file=self._out)
        return True

    def _build_the_bioses(self) -> None:
        """Once, and not again for each mutant."""
        from msxbench.msx.models import MODELS
        from msxbench.runtime.boot.firmware import builtin

        for model in (MODELS["msx1"], MODELS["msx2"]):
            builtin(model, model.hz)
        for each in caches_in(tuple(".".join(file.with_suffix("").parts) for file in self.files)):
            each.cache_clear()

    def _try(self, mutant: Mutant, trials: Trials) -> bool:
        key = mutant.key(mutant.path.read_bytes())
        if key in self._caught:
            return True
        verdict = trials.verdict(mutant)
        if verdict == "caught":
            with CAUGHT.open("a") as file:
                print(key, file=file)
        else:
            print(f"{verdict} {mutant.path.relative_to('msxbench')}:{mutant}", file=self._out)
        return verdict == "caught"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, help="modules or packages to mutate")
    parser.add_argument("--tests", nargs="+", default=["tests"], help="the tests to try them with")
    parser.add_argument("--count", type=int, help="mutants in each path (default: all)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=0.3, help="of tests for one mutant")
    parser.add_argument("--resume", action="store_true", help="skip those caught in earlier runs")
    args = parser.parse_args()
    CAUGHT.parent.mkdir(exist_ok=True)
    CAUGHT.touch()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "checkout").resolve()
        shutil.copytree(".", copy, ignore=shutil.ignore_patterns(".*", "build"))
        options = ["-qq", "--tb=short", "-p", "no:cacheprovider", "--basetemp", f"{scratch}/tests"]
        campaign = Campaign(args, options)
        if any(module(name).path == file.resolve() for name in COMPILED for file in campaign.files):
            os.environ["MSXBENCH_UNCOMPILED"] = "1"
        os.chdir(copy)
        sys.path.insert(0, str(copy))
        sys.dont_write_bytecode = True
        os.environ.update(PYTHONPATH=str(copy), PYTHONDONTWRITEBYTECODE="1")
        os.environ.update(HOME=scratch, XDG_CACHE_HOME=f"{scratch}/cache")
        return campaign.run()


if __name__ == "__main__":
    sys.exit(main())
