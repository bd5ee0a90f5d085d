"""From raw readings to forecasts, as TensorFlow functions that serve training and are then exported as they are.

Tensors are time-major: `[rows, columns]`, where the columns are every series of every window side by side.
"""
