"""pandas, imported at its first use. It takes 40 MB, and 45 more beside pyarrow, which a plain stream does without."""

from typing import TYPE_CHECKING, Any

from fc_runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
else:

    class _Pandas:
        def __getattr__(self, name: str) -> Any:
            try:
                import pandas
            except ModuleNotFoundError as error:  # The small install of docs/deployment.md.
                raise InputError("Reading this needs pandas: pip install pandas.") from error
            return vars(self).setdefault(name, getattr(pandas, name))

    pd = _Pandas()

__all__ = ["pd"]
