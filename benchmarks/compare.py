"""Every method, and FLARE's parts, on public targets: `python -m benchmarks.compare TABLES OUT`. It resumes."""

import argparse
from pathlib import Path

import pandas as pd

import flare_core
from flare_core.evaluation.comparison.arms import Arm, Row
from flare_core.evaluation.comparison.plan import Plan
from flare_core.workflows.comparing.running import Session
from flare_core.workflows.comparing.tables import long_table

POSITIVE = {"covid-severity": "severe", "mri-quality": "exclude", "heart": "disease"}
TARGETS = {
    "development": {"covid-severity": ["Liyuan", "Union"], "mri-quality": ["UM", "UCLA"], "heart": ["hungarian", "va"]},
    "fresh": {
        "heart": ["cleveland", "switzerland"],
        "mri-quality": ["MAX_MUN", "NYU", "OLIN", "SDSU", "STANFORD", "TRINITY"],
    },
}
"""No setting of any method was chosen by its scores on the fresh targets."""
NETWORK_ALONE = (("linear_vote", False), ("source_worth", 120.0))


def results(tables: Path, out: Path, kind: str, **plan: object) -> pd.DataFrame:
    """Return the comparison of each target of one kind."""
    found = []
    for file, targets in TARGETS[kind].items():
        cohort = flare_core.read_table(tables / f"{file}.csv", positive=POSITIVE[file])
        for target in targets:
            session = Session(cohort, Plan(target=target, **plan), out / f"{target}.flarecompare")
            for protocol in session.bench.plan.protocols:
                arm = Arm(protocol=protocol, changes=NETWORK_ALONE)
                session.comparison.rows.append(
                    Row(None, session.bench.plan.title(protocol), "", "Network alone", (arm,))
                )
            found.append(long_table(session.run()).assign(target=target))
    return pd.concat(found)


def summary(found: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    """Return the mean G-mean and its lead over FLARE, with a standard error over targets, and the tests' outcomes."""
    rows = found[found["metric"] == "G-mean"].fillna({"difference_from_flare": 0})
    lead = rows["difference_from_flare"]
    rows = rows.assign(
        better=(rows["p_paired"] < 0.05) & (lead > 0),
        worse=(rows["p_paired"] < 0.05) & (lead < 0),
        clearly_better=(rows["p_holm"] < 0.05) & (lead > 0),
        clearly_worse=(rows["p_holm"] < 0.05) & (lead < 0),
    )
    each = rows.groupby(by, sort=False)
    by_target = rows.groupby([*each.keys, "target"] if isinstance(by, list) else [by, "target"])[
        "difference_from_flare"
    ]
    table = each[["mean", "difference_from_flare"]].mean().assign(error=by_target.mean().groupby(by).sem())
    table["AUC"] = found[found["metric"] == "AUC"].groupby(by)["mean"].mean()
    table["runs"] = each.size()
    return table.join(each[["better", "worse", "clearly_better", "clearly_worse"]].sum()).round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument(
        "--methods",
        nargs="+",
        default=[name for name in flare_core.METHODS if name not in ("flare-paper", "danet", "danet-whole")],
    )
    parser.add_argument("--studies", nargs="*", default=[])
    options = parser.parse_args()
    options.out.mkdir(exist_ok=True)
    for kind in options.targets:
        found = results(options.tables, options.out, kind, methods=tuple(options.methods), studies=options.studies)
        found.to_csv(options.out / f"{kind}.csv", index=False)
        is_method = found["table"].str.contains("30/70|a class")
        print(f"\n{kind}\n{summary(found[is_method], 'method').sort_values('mean', ascending=False).to_string()}")
        if not is_method.all():
            print(summary(found[~is_method], ["table", "group", "method"]).to_string())


if __name__ == "__main__":
    main()
