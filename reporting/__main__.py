from reporting.cli.main import main

main()
