"""The methods that need PyTorch: language models, contextual vectors, and a tagger."""
