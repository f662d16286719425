"""How well each model tells harmless requests from hazardous ones. `analysis.Calibration` is the way in."""
