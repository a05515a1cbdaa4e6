"""The local web page of `vecsmith explore`."""
