"""The benchmark. Each section starts its own servers, makes its own data, and prints Markdown tables."""
