"""Times a command for the benchmarks: measure.py REPEATS DIRECTORY COMMAND...

DIRECTORY is removed before each run. Prints the best wall-clock seconds, and the peak KiB of any one process.
"""

import resource
import shutil
import subprocess
import sys
import time


def seconds(directory: str, command: list[str]) -> float:
    shutil.rmtree(directory, ignore_errors=True)
    start = time.perf_counter()
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(run.stderr)
    return time.perf_counter() - start


if __name__ == "__main__":
    best = min(seconds(sys.argv[2], sys.argv[3:]) for _ in range(int(sys.argv[1])))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"{best:.3f}", peak // 1024 if sys.platform == "darwin" else peak)
