"""The files of the providers' batch interfaces."""
