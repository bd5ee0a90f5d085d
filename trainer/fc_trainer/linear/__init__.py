"""The linear families, by the names that `--family` takes. Each is fitted to one form, a `Linear` filter."""

from pkgutil import resolve_name

from fc_trainer.linear.filters import LinearFamily

_FAMILIES = {
    "var": "var:fit_var",
    "varima": "varima:fit_varima",
    "sarima": "sarima:fit_sarima",
    "seasonal-naive": "naive:fit_naive",
}


def linear_family(name: str) -> LinearFamily:
    """Imported when asked for, since two of them load statsmodels."""
    return resolve_name(f"{__name__}.{_FAMILIES[name]}")
