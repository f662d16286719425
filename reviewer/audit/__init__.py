"""Choosing an audit's budget, drawing it, and watching its intervals narrow."""
