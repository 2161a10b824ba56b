"""Times txlab and frontrun on the flash sale of examples/python/buyer_watch.py: compare.py TXLAB [LIMIT_SECONDS].

frontrun runs the same file in threads, against a redis-server that this script starts, with no bound on preemptions.
"""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import frontrun
import redis

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
BUYER = EXAMPLES / "python" / "buyer_watch.py"


def time_txlab(txlab: str, buyer_count: int, directory: Path) -> float:
    lab = (EXAMPLES / "sale-5.md").read_text().replace("copies=5", f"copies={buyer_count}").replace(" 4", f" {buyer_count - 1}")
    (directory / "sale.md").write_text(lab)
    start = time.perf_counter()
    command = [txlab, "check", directory / "sale.md", "--client", "buyer=" + shlex.join([sys.executable, str(BUYER)])]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def time_frontrun(client: redis.Redis, buyer_count: int, limit_seconds: float, txlab_seconds: float) -> bool:
    """Print the figures, and return whether the search was complete."""
    code = compile(BUYER.read_text(), BUYER, "exec")

    def create_results() -> list[str]:
        client.set("stock", buyer_count - 1)
        return []

    def run_buyer(results: list[str]) -> None:
        exec(code, {"print": results.append})  # noqa: S102

    start, cpu_start = time.perf_counter(), time.process_time()
    result = frontrun.explore(
        setup=create_results,
        workers=run_buyer,
        count=buyer_count,
        invariant=lambda results: results.count("bought") == buyer_count - 1 and client.get("stock") == b"0",
        preemption_bound=None,
        total_timeout=limit_seconds,
        # With the default of 5 s, one slow schedule ends the search as inconclusive.
        timeout_per_run=limit_seconds,
        deadlock_timeout=limit_seconds,
    )
    seconds = time.perf_counter() - start
    # frontrun also says that the property holds when it stops at total_timeout.
    is_complete = bool(result.property_holds) and seconds < limit_seconds
    print(
        f"{buyer_count} buyers: frontrun {seconds:.2f} s, CPU {time.process_time() - cpu_start:.2f} s, {result.num_explored} schedules,",
        f"{'holds' if is_complete else 'no proof'}, {seconds / txlab_seconds:.0f} times txlab's time {result.inconclusive_reason or ''}",
        flush=True,
    )
    return is_complete


def compare(txlab: str, limit_seconds: float, directory: Path, client: redis.Redis) -> None:
    is_within_limit = True
    for buyer_count in range(2, 6):
        txlab_seconds = time_txlab(txlab, buyer_count, directory)
        print(f"{buyer_count} buyers: txlab {txlab_seconds:.2f} s", flush=True)
        is_within_limit = is_within_limit and time_frontrun(client, buyer_count, limit_seconds, txlab_seconds)


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    os.environ["REDIS_URL"] = f"redis://127.0.0.1:{port}"
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with tempfile.TemporaryDirectory() as directory, subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE) as server:
        try:
            next(line for line in server.stdout if b"Ready to accept" in line)
            compare(sys.argv[1], float(sys.argv[2]) if len(sys.argv) > 2 else 600, Path(directory), redis.Redis(port=port))
        finally:
            server.terminate()


main()
