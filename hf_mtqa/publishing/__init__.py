"""Model cards and exports."""
