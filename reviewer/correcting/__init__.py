"""Correcting a study: its history, amendments, and the prompts that may need one."""
