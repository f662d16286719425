"""Finding what each row is about, however its file spells that.

Where only one reading is possible, it is taken and the file's report says so. Otherwise the import stops.
"""
