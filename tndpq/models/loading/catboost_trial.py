"""A script that loads a file of CatBoost, writes it as JSON and predicts. Only its own process can crash."""

import os
import sys
from pathlib import Path


def _limit(size: int) -> None:
    """Allow time and memory in proportion to the file. A damaged count can ask for any amount of either."""
    if sys.platform == "linux":
        import resource

        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        seconds = int(sum(os.times()[:2])) + 3 + (size >> 20)
        for kind, most in (resource.RLIMIT_AS, mapped + 2**30 + 200 * size), (resource.RLIMIT_CPU, seconds):
            if (hard := resource.getrlimit(kind)[1]) == resource.RLIM_INFINITY or most < hard:
                resource.setrlimit(kind, (most, most))


def trial(path: str, form: str, export: str) -> None:
    import catboost

    _limit(os.path.getsize(path))
    model = catboost.CatBoost().load_model(path, form)
    model.save_model(export, "json")
    model.predict([[0] * len(model.feature_names_)] * 2, thread_count=1)


if __name__ == "__main__":
    trial(*sys.argv[1:])
