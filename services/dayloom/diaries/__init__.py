"""Travel diaries: chains, day types, imputers and their evaluation."""
