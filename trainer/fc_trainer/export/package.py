"""From a search's outcome to a verified model file with its card."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from fc_runtime.card import FORMAT, LEVELS, Card
from fc_runtime.metrics import covered, mean_over, quantile_loss
from fc_runtime.tables import format_times
from fc_runtime.version import __version__
from fc_trainer.devices import in_parallel
from fc_trainer.export.convert import convert
from fc_trainer.export.rounding import rounded
from fc_trainer.export.sign import sign
from fc_trainer.export.verify import expect, probe, verify
from fc_trainer.levels import HIGH, LOW
from fc_trainer.pipeline.effects.model import Effects
from fc_trainer.pipeline.leaders import Leaders
from fc_trainer.problem import Problem
from fc_trainer.regions import YEARS_AHEAD
from fc_trainer.search.run import Outcome
from fc_trainer.settings import Settings
from fc_trainer.trained import Findings, Trained

DOUBTED_WINDOWS = 10


def package(problem: Problem, settings: Settings, outcome: Outcome) -> Trained:
    model, validation, targets = rounded(outcome.model), outcome.validation, problem.targets
    feed = probe(problem, model)
    jobs: list[Callable[[], Any]] = [lambda: convert(model), lambda: expect(model, feed)]
    graph, expected = in_parallel(lambda job: job(), jobs)
    data, card = sign(graph, _card(problem, settings, outcome))
    verify(data, feed, expected, model.preprocessor.spread[targets])

    judged = np.where(validation.intermittent, outcome.forecasts["mean"], outcome.forecasts["model"])
    whole = {
        "model": "the exported ensemble",
        "mase": round(validation.score(judged), 5),
        "share": 1.0,
        "seconds": None,
    }
    whole |= {"parameters": sum(member["parameters"] for member in card.members), "status": "exported"}
    rows = [each.row() for each in sorted(outcome.candidates, key=lambda each: each.score)]
    findings = Findings(
        table=problem.table,
        origins=validation.origins,
        actual=validation.actual[..., targets],
        forecasts={name: forecast[..., targets] for name, forecast in outcome.forecasts.items()},
        quantiles=outcome.quantiles[:, :, targets],
        scale=validation.scale[targets],
    )
    return Trained(data, card, [whole, *rows], findings)


def _card(problem: Problem, settings: Settings, outcome: Outcome) -> Card:
    table, preprocessor = problem.table, outcome.model.preprocessor
    modelled = [table.names[position] for position in problem.modelled]
    panel, fields = problem.panel, np.array(table.fields, object)
    effects = [
        *(preprocessor.effects.names if preprocessor.effects else ()),
        *fields[panel.modelled[outcome.model.leading_covariates]],
    ]
    by_field = {
        "fields": np.arange(panel.fields),
        "series_fields": panel.modelled[panel.targets],
        "known_fields": panel.known,
        "static_fields": panel.static,
    }
    first, last = format_times(table.times[[0, -1]], table.calendar)
    training = {
        "rows": len(table.values),
        "first_time": first,
        "last_time": last,
        "settings": {
            name: getattr(settings, name) for name in ("seed", "preset", "family", "strategy", "grouping", "holidays")
        },
        "recipe": outcome.recipe.to_dict(),
        "baseline": outcome.model.baseline.details,
        "leaders": _leaders(preprocessor.leaders, modelled),
        "effects": _effects(preprocessor.effects, problem),
        "known_ranges": _known_ranges(problem),
        "intermittent": int(outcome.validation.intermittent[problem.targets].sum()),
    }
    return Card(
        format=FORMAT,
        written_by=f"fc-edge {__version__}",
        columns=list(table.names),
        series=list(problem.series),
        known=list(problem.known),
        horizon=problem.horizon,
        context=preprocessor.layout.context,
        levels=list(LEVELS),
        frequency=table.calendar.description,
        seasons=list(preprocessor.layout.seasons),
        calendar=table.calendar.to_dict(),
        reading=asdict(table.options),
        members=outcome.members,
        validation=_scores(problem, outcome),
        training=training,
        schema=table.schema.to_dict(),
        labels=list(table.labels) * panel.any_labels,
        **{name: fields[places].tolist() for name, places in by_field.items()},
        categories=table.categories,
        effects=effects,
        holidays={"region": settings.holidays, "until": f"{table.times[-1].year + YEARS_AHEAD}-12-31"}
        if settings.holidays
        else {},
    )


def _known_ranges(problem: Problem) -> dict[str, list[float]]:
    """Of each known covariate that is a number, by the name that a plan gives it."""
    names = problem.known if not problem.panel.any_labels else [problem.fields[at] for at in problem.panel.known]
    columns = problem.values[:, problem.known_columns].reshape(-1, len(names)).T if names else ()
    return {
        name: [float(f"{extreme(values):.6g}") for extreme in (np.nanmin, np.nanmax)]
        for name, values in zip(names, columns, strict=True)
        if np.isfinite(values).any() and not {name, name.rpartition("/")[2]} & problem.categories.keys()
    }


def _scores(problem: Problem, outcome: Outcome) -> dict[str, Any]:
    validation, actual, quantiles = outcome.validation, outcome.validation.actual, outcome.quantiles
    inside = covered(actual, quantiles[..., LOW], quantiles[..., HIGH])[..., problem.targets]
    misses = np.abs(outcome.forecasts["model"] - actual)

    def mase(name: str) -> float | None:
        return _finite(validation.mean(np.abs(outcome.forecasts[name] - actual)))

    def for_each_series(scaled: np.ndarray) -> list[float | None]:
        errors = (scaled * validation.scale)[problem.targets]
        return [float(f"{error:.5g}") if np.isfinite(error) else None for error in errors]

    # Wide data has as few as two windows. A series' own first steps then say less than its other steps do.
    overall, first = validation.by_series(misses), validation.by_series(misses[:1])
    expected = overall * mean_over(first) / max(float(mean_over(overall)), 1e-300)
    trust = (seen := np.isfinite(misses[0]).sum(0)) / (seen + DOUBTED_WINDOWS)

    return {
        "rows": len(problem.values) - validation.cutoff,
        "windows": len(validation.origins),
        "mase": mase("model"),
        "var_mase": mase("var"),
        "seasonal_naive_mase": mase("seasonal-naive"),
        "quantile_loss": _finite(validation.mean(quantile_loss(actual, quantiles[..., 2:11], LEVELS[2:11]))),
        "coverage_80": _finite(np.nanmean(inside)),
        "mae": for_each_series(overall),
        "first_step_mae": for_each_series(expected + trust * np.nan_to_num(first - expected)),
    }


def _leaders(leaders: Leaders | None, names: list[str]) -> list[dict[str, Any]]:
    if leaders is None:
        return []
    return [
        {
            "series": names[row],
            "source": names[leaders.source[row, term]],
            "lag": int(leaders.lag[row, term]),
            "coefficient": float(f"{leaders.coefficient[row, term]:.5g}"),
        }
        for row, term in np.argwhere(leaders.coefficient)
    ]


def _effects(effects: Effects | None, problem: Problem) -> dict[str, Any]:
    if effects is None:
        return {}
    regression, terms = effects.regression, effects.regression.basis.terms
    used = regression.weights[:, : len(terms)].any(0)
    if regression.mlp is not None:
        used |= regression.mlp["first.kernel"].any(0)
    return {
        "scale": {1.0: "plain", 0.5: "square root"}.get(effects.power.min(), "log"),
        "terms": list(dict.fromkeys(term.part for term, kept in zip(terms, used, strict=True) if kept)),
        "closures": list(dict.fromkeys(term.effect for term in terms if term.part == "closed")),
        "interactions": regression.mlp is not None,
        "series": int(effects.always[problem.targets].sum()),
    }


def _finite(value: float) -> float | None:
    return round(float(value), 5) if np.isfinite(value) else None
