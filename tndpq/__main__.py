from tndpq.cli import main

main()
