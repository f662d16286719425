"""The screens for whoever leads a study: figures, and the answers behind them."""
