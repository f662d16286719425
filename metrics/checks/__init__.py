"""The doubts on each model's figures. A check changes no label and no headline figure.

`thresholds` decides whether a check fires, and needs no statistics library. The other modules say what that means.
"""
