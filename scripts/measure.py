"""Times a command for the benchmarks. Prints its wall-clock seconds, and the peak MiB of any one of its processes."""

import resource
import subprocess
import sys
import time


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(run.stderr)
    return time.perf_counter() - start


if __name__ == "__main__":
    took = seconds(sys.argv[1:])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"{took:.3f}", peak >> (20 if sys.platform == "darwin" else 10))
