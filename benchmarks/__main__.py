"""Every timing that needs no data of its own, one after another: `python -m benchmarks [--full]`.

Run it on a quiet machine. It prints the Markdown tables of docs/figures.md. `--full` adds the largest inputs.
"""

import argparse
import subprocess
import sys

SIZED = ("interfaces_page", "interfaces_commands", "speed", "embeddings")
OTHERS = ("audit", "large_projects", "sharing", "viewer", "gpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--full", action="store_true")
    full, failed = parser.parse_args().full, []
    for name in (*SIZED, *OTHERS):
        print(f"\n## {name}\n", flush=True)
        options = ["--full"] if full and name in SIZED else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=False).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
