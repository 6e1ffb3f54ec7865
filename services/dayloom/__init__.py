"""Day types, completed travel diaries and routine signatures."""
