"""Phone and wearable data: daily features and routine types."""
