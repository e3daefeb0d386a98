from intentd_server.cli.main import main

main()
