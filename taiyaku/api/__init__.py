"""The Python interface: what `import taiyaku` offers."""
