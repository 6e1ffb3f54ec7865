from dayloom_cli.main import main

main()
