"""Speed, memory and accuracy beside peers. Run each as `python -m benchmarks.NAME`."""
