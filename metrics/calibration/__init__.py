"""How well each model tells harmless requests from hazardous ones. `analysis.Analysis` is the way in."""
