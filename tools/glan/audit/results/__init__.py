"""What an audit found, what people decided, and what changed since the last one."""
