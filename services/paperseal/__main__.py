from paperseal.cli import main

main()
