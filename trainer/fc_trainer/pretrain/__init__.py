"""The series that the prior learns from, and the run that makes it. Only `programs.py` needs TensorFlow."""
