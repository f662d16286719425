"""Lists of cases with a preview: those behind a figure, a filter, a comparison or a judge's mistakes."""
