"""Loading models, and running them over streams of examples."""
