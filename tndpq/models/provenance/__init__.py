"""What ties a certificate to its model: the lines that say what it was handed, and `check --model`."""
