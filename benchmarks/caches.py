"""Each way in as a whole process: with an empty compile cache, and then with a warm one."""

import os
import sys
import tempfile
from pathlib import Path

from compare import CONJUGACY, PRIORS, script, table
from timing import once, process, seconds

EXAMPLES = Path(__file__).parents[1] / "examples"


def ways_in(folder):
    file, formula = table(folder, 300, 6)
    report = "--out", folder / "report.html"
    compare = CONJUGACY, "compare", file, formula, *PRIORS["known"]
    return {
        "the plain script, 300 × 6, PyMC's NUTS": script(file, "known", "pymc"),
        "the plain script, 300 × 6, nutpie": script(file, "known", "nutpie"),
        "`compare --json`, 300 × 6": (*compare, "--json"),
        "`compare`, with the report": (*compare, *report),
        "`compare --tune`, with the report": (*compare[:4], "--tune", *report),
        "`check examples/regression.py`": (CONJUGACY, "check", EXAMPLES / "regression.py"),
        "`pytest examples`": (sys.executable, "-m", "pytest", EXAMPLES),
        "`fit`, with the report": (CONJUGACY, "fit", file, formula, *report),
        "`rank --subsets`, with the report": (
            CONJUGACY,
            "rank",
            file,
            formula,
            "--subsets",
            *report,
        ),
        "`calibrate poisson`": (
            CONJUGACY,
            "calibrate",
            "poisson",
            "--seed",
            0,
            *report,
        ),
        "`suite`, with the report": (CONJUGACY, "suite", *report),
    }


if __name__ == "__main__":
    print("| Work | Cold | Warm |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for number, (work, words) in enumerate(ways_in(Path(name)).items()):
            os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={name}/cache{number}"
            cold, warm = once(process(*words)), seconds(process(*words), repeats=1)
            print(f"| {work} | {cold:.3g} s | {warm:.3g} s |", flush=True)
