"""What a site package holds, in the words that the command and the pages share."""

from collections import Counter
from collections.abc import Iterable, Mapping

from flare_core.errors import listing
from flare_core.exchange.package_details import SETTINGS, WORDED
from flare_core.tables.details import Detail, wrongly_segmented
from flare_core.tables.package import Package
from flare_core.tables.radiomics import radiomics_sites

NEVER = (
    "A package has no place for images, case or patient ids, notes, flags, readers or file names. "
    "Its rows are in a new order."
)
CAUTION = "Each row still describes a patient. Share it as your hospital's rules for pseudonymised data allow."
PER_CASE = {
    Detail.GRADE: "CT grade",
    Detail.SEVERITY_SCORE: "CT severity score",
    Detail.THICKNESS: "slice thickness",
    Detail.CONTRAST: "contrast",
    Detail.MATCHED_SETTINGS: "the partner's settings that were matched",
    SETTINGS: "PyRadiomics' settings",
    "diagnostics_Image-original_Spacing": "voxel spacing and range of values",
}
MOST_LISTED = 50


def contents(package: Package) -> list[tuple[str, str]]:
    """Return a line for each kind of thing in a package: its title, and what there is of it."""
    cases, lines = package.cohort, []
    for site in cases.site_names:
        rows = cases.at(site)
        labels = Counter(cases.label_names[rows])
        counts = [f"{labels[name]:,} {name or 'unlabelled'}" for name in (*cases.classes, None) if labels[name]]
        size = f"{rows.sum():,} case{'s' * (int(rows.sum()) > 1)} of {len(set(cases.patients[rows])):,} patient"
        size += "s" * (len(set(cases.patients[rows])) > 1)
        lines.append((f"Cases at {site}", f"{size}: {', '.join(counts)}. Labels mean: {package.meanings[site]}."))
    views = ", ".join(f"{count:,} {view}" for view, count in Counter(cases.views).items())
    wrong = int(wrongly_segmented(cases).sum())
    unstated = [site for site in radiomics_sites(cases) if not any(cases.detail(SETTINGS)[cases.at(site)])]
    found = {
        "Positive class": cases.positive or "",
        "Features": f"{len(cases.views):,} ({views})",
        "Marked as not for learning": " ".join(by_reason(cases.set_aside)),
        "Marked as wrongly segmented": f"{wrong:,} of the cases" if wrong else "",
        **{title: _values(cases.detail(name)) for name, title in WORDED.items()},
        "For each case, where known": ", ".join(words for name, words in PER_CASE.items() if name in cases.details),
        "No PyRadiomics settings that FLARE can reproduce": listing(unstated),
    }
    return lines + [(title, text) for title, text in found.items() if text]


def by_reason(reasons: Mapping[str, str]) -> list[str]:
    """Return a sentence for each reason, with the columns that have it."""
    return [
        f"{listing((name for name in reasons if reasons[name] == why), most=10)}: each {why}."
        for why in dict.fromkeys(reasons.values())
    ]


def _values(texts: Iterable[str]) -> str:
    return listing(sorted(set(texts) - {""}), most=MOST_LISTED)
