"""What `metrics` measures beside its verdicts. Nothing here decides one."""
