"""The usual names of a table's own columns, and how spellings are compared."""

import re
import unicodedata
from collections.abc import Callable, Iterable

# Each tuple holds `squash`ed names, the surest first.
PATIENT_NAMES = ("patientid", "patient", "subjectid", "subject", "subjectlabel", "participantid", "pid", "mrn")
ID_NAMES = (
    *("caseid", "case", "casenumber", "caseno", "id", "scanid", "examid", "studyid", "sampleid", "imageid"),
    *("accession", "accessionnumber", "seriesinstanceuid", "studyinstanceuid", *PATIENT_NAMES),
)
SITE_NAMES = (
    *("site", "siteid", "sitename", "hospital", "hospitalid", "hospitalname"),
    *("centre", "center", "centreid", "centerid", "institution", "domain"),
)
REGION_NAMES = ("roi", "roilabel", "roiname", "region", "segment", "structure", "lobe")
LABEL_NAMES = ("label", "labels", "class", "classlabel", "severity", "outcome", "diagnosis", "groundtruth", "target")
COVARIATE_NAMES = ("age", "ageyears", "sex", "gender", "year")

UNNAMED = "Unnamed: "  # and a number: a column with no header, as pandas calls it
DIAGNOSTICS_PREFIXES = ("diagnostics_", "general_info_")  # PyRadiomics 2.1 and later; earlier
WORD = re.compile(r"[^\W_]+")


def tidy(text: str) -> str:
    """Remove the differences that cannot be seen: spacing, control characters and how accents are stored."""
    return " ".join(re.sub(r"[\x00-\x1f\u200b\ufeff]", " ", unicodedata.normalize("NFC", text)).split())


def fold(text: str) -> str:
    """Reduce a name to what its spellings share: `Lung_Volume` and `lung volume.` give `lung volume`."""
    return tidy(unicodedata.normalize("NFKC", text).replace("_", " ")).casefold().rstrip(".")


def words(name: str) -> list[str]:
    """Split a name into its words, in lower case."""
    return WORD.findall(name.lower() if name.isascii() else fold(name))  # Packing takes every id through here.


def squash(name: str) -> str:
    """Keep only a name's letters and digits: `Case ID` gives `caseid`."""
    return "".join(words(name))


def named(columns: Iterable[str], usual: tuple[str, ...]) -> list[str]:
    """Return the columns that have one of the usual names, the surest first."""
    return sorted((name for name in columns if squash(name) in usual), key=lambda name: usual.index(squash(name)))


def one_spelling(texts: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    """Map each text to one spelling for all that share its key, whatever their order: lower case if there is one."""
    ordered = sorted(set(texts), key=lambda text: (not text.islower(), text.isupper(), len(text), text))
    chosen: dict[str, str] = {}
    return {text: chosen.setdefault(key(text), text) for text in ordered}
