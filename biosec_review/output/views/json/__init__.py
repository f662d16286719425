"""Each analysis's own data, under the keys that the manual gives."""
