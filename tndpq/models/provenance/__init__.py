"""What ties a certificate to its model: the lines that say how it was asked, and `check --model`."""
