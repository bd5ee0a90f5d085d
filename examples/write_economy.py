"""Write four US quarterly series, 1959 to 2009, as CSV. statsmodels ships them; they come from FRED and the BLS."""

import sys

import pandas as pd
from statsmodels.datasets import macrodata

data = macrodata.load_pandas().data
names = {"realgdp": "gdp", "realcons": "consumption", "realinv": "investment", "unemp": "unemployment"}
table = data[list(names)].rename(columns=names)
table.index = pd.Index([f"{row.year:.0f} Q{row.quarter:.0f}" for row in data.itertuples()], name="quarter")
table.to_csv(sys.argv[1])
