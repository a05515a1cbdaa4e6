"""Skip-gram and CBOW on an NVIDIA GPU, through CuPy."""
