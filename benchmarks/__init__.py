"""Speed and accuracy beside peers. Run them with `./run python -m benchmarks`."""
