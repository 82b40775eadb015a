"""Reading of submitted text, arrays and scenes as losses and weights."""
