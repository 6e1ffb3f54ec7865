"""The signature analysis of sensor days, and its sensitivity to the number of day types."""

from dayloom.analysis.mixture import fit_mixture
from dayloom.analysis.signatures.measure import Signatures, count_days, measure_signatures, with_two_windows
from dayloom.analysis.signatures.persistence import measure_persistence
from dayloom.analysis.signatures.schema import SignatureFigures, SignatureOptions
from dayloom.progress import Progress, silent, span
from dayloom.sensors.assemble import SensorDays
from dayloom.sensors.model import SensorModel
from dayloom.sensors.points import standard_points

SENSITIVITY_DAY_TYPES = range(6, 12)


def sensor_signatures(
    data: SensorDays, model: SensorModel, options: SignatureOptions, progress: Progress = silent
) -> Signatures:
    """The days also carry log_likelihood, rarity and unusual."""
    progress("day types", 0.0)
    days, memberships = model.label(data)
    share = 0.1 if options.sensitivity else 1.0
    plain = options.model_copy(update={"sensitivity": False})
    signatures = measure_signatures(days, memberships, data.persons, plain, span(progress, 0, share))
    summary = signatures.summary
    summary.settings = options
    if options.sensitivity:
        summary.sensitivity = _sensitivity(data, model, summary.window_days, options, span(progress, share, 1))
    return signatures


def _sensitivity(
    data: SensorDays, model: SensorModel, window: int, options: SignatureOptions, progress: Progress
) -> list[SignatureFigures]:
    """Refits on these days with the model's options, changing only the number of day types."""
    days, points = standard_points(data, model.features)
    found = []
    for step, count in enumerate(SENSITIVITY_DAY_TYPES):
        report = span(progress, step / len(SENSITIVITY_DAY_TYPES), (step + 1) / len(SENSITIVITY_DAY_TYPES))
        refit = model.summary.settings.mixture.model_copy(update={"components": count})
        memberships = fit_mixture(points, refit, progress=span(report, 0, 0.7)).memberships(points)
        persons = with_two_windows(count_days(days, memberships, options), window)
        found.append(measure_persistence(persons, window, options, span(report, 0.7, 1))[0])
    return found
