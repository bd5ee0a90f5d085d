"""The part of the prior that reads the history. It is never tuned, so every network of a search gets the same from it.

It compares the latest rows with the same rows at each lag, weighs the lags into a few profiles of what comes next, and
weighs the rows into levels and slopes. Tensors are `[columns, any, any]`, so that a column's numbers lie together.
"""
