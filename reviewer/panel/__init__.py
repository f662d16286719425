"""Running a panel of raters: how they agree, their packets, and who counts."""
