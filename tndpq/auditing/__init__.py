"""Counts in, steps and findings out. Every verdict is proposed to the kernel."""
