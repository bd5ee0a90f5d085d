"""From a Problem to a Model: candidates, their validation, the ensemble and its calibration."""
