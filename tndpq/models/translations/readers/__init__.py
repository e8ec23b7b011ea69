"""What each library's models compute, read from their fitted parts."""
