from vecsmith.cli.main import main

main()
