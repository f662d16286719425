"""The screens on which cases are labelled and adjudicated."""
