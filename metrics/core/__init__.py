"""What agreement, audit and calibration share: arrays, estimates, intervals, resampling and refusal."""
