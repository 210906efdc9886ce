"""The subcommands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from flare_core.cli import options
from flare_core.errors import InputError
from flare_core.files import write_file


@options.reading_tables
def adapt(
    read: options.Reader,
    tables: options.Tables,
    target: options.Target,
    out: options.Out,
    method: Annotated[
        str | None, Option(metavar="NAME", help="By default flare, or spreading for images. A wrong name lists them.")
    ] = None,
    seed: Annotated[int, Option(metavar="N")] = 0,
    save: Annotated[Path | None, Option(metavar="MODEL", help="Where to save the model.")] = None,
    device: options.Device = "auto",
    score: Annotated[bool, Option(help="Score on held-out cases, and say whether the source helped.")] = True,
    keep_labels: Annotated[
        int | None, Option(metavar="N", help="Hide all but N of my site's labels a class, and score on the hidden.")
    ] = None,
    miss_one_in: Annotated[
        int | None, Option(metavar="N", help="Lower the threshold, to miss at most one positive case in N.")
    ] = None,
    patients_out: options.PatientsOut = None,
    heat_maps: options.HeatMaps = None,
) -> None:
    """Train a model for one site, and predict its cases."""
    options.check_outputs([out, save, patients_out], tables)
    if miss_one_in is not None and not score:
        raise InputError("--miss-one-in needs held-out scores. Leave out --no-score.")
    from flare_core.tables import to_csv

    cohort = read(tables)
    cohort.at(target)  # A misspelt site is refused before PyTorch loads.
    from flare_core.cli import images, report
    from flare_core.evaluation.assessment import assess, hide_labels
    from flare_core.evaluation.independence import site_warnings
    from flare_core.methods import registry

    report.notes([*cohort.notes, *site_warnings(cohort)])
    hidden, trials, point = None, None, None
    if keep_labels is not None:
        cohort, hidden = hide_labels(cohort, target, keep_per_class=keep_labels, seed=seed)
    with report.progress_bar() as progress:
        if score:
            found = assess(
                cohort, target=target, hidden_labels=hidden, method=method, seed=seed, device=device, progress=progress
            )
            point = None if miss_one_in is None else found.operating_point(miss_one_in)
            model, trials = found.model.with_threshold(point.threshold) if point else found.model, found.trials
        else:
            model = registry.adapt(cohort, target=target, method=method, seed=seed, device=device, progress=progress)
    table = model.predict(cohort)
    write_file(out, to_csv(table))
    if save:
        model.save(save)
    report.notes(model.notes)
    report.training(model.card, trials)
    if score:
        report.trust(point, found.doubted)
    report.predictions(table, out)
    images.finish(model, cohort, None, patients_out, heat_maps)


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from 'flare adapt --save' or the Results page.")],
    tables: options.Tables,
    out: options.Out,
    site: Annotated[
        str | None, Option(metavar="NAME", help="The model's site, if the tables name it otherwise.")
    ] = None,
    id_column: options.IdColumn = None,
    site_column: options.SiteColumn = None,
    region_column: options.RegionColumn = None,
    leave_out: options.LeaveOut = None,
    sheet: options.Sheets = None,
    decimal: options.Decimal = None,
    encoder: options.Encoder = None,
    patients_out: options.PatientsOut = None,
    heat_maps: options.HeatMaps = None,
) -> None:
    """Predict new cases with a saved model."""
    options.check_outputs([out, patients_out], [model, *tables])
    from flare_core.cli import images, report
    from flare_core.methods.registry import load_model
    from flare_core.tables import to_csv
    from flare_core.workflows import predicting

    trained = load_model(model)
    if options.are_images(tables):
        with report.progress_bar() as progress:
            cohort = predicting.new_slices(trained, tables, encoder=encoder, progress=progress)
        report.notes(cohort.notes)
    else:
        cohort = predicting.new_tables(
            tables,
            sheet=sheet or (),
            case_id=id_column,
            site=site_column,
            region=region_column,
            leave_out=leave_out,
            decimal=decimal,
        )
    table, notes = predicting.predict_new(trained, cohort, site)
    write_file(out, to_csv(table))
    report.notes(notes)
    report.predictions(table, out)
    images.finish(trained, cohort, site, patients_out, heat_maps)
