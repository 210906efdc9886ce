"""A worker's entry point: `python -m flare_core.workflows.tasks LANE`."""

import os
import sys


def main(lane: str) -> None:
    """Serve a lane, loading only what its jobs need."""
    if sys.platform != "win32":  # All give way to the pages; pictures and comparisons also to the model in use.
        os.nice(19 if lane in ("audit", "compare") else 10)
    from flare_core.workflows.worker import serve

    if lane == "adapt":
        from flare_core.workflows import adapting
        from flare_core.workflows.images import heat

        serve(lane, {"adapt": adapting.adapt_project, "heat": heat.heat_of_case}, adapting.warm_up)
    elif lane == "measure":
        from flare_core.workflows.images import intake
        from flare_core.workflows.scans import jobs

        serve(lane, {"slices": intake.add_slices, "scans": jobs.run_step})
    elif lane == "compare":
        from flare_core.workflows.comparing import running

        serve(lane, {"compare": running.compare_project})
    else:
        from flare_core.workflows import auditing

        serve(lane, {"audit": auditing.audit_run}, auditing.warm_up)


if __name__ == "__main__":
    main(sys.argv[1])
