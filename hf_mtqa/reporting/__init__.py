"""What helps a person judge data and models: checks, reports, drawings and sheets."""
