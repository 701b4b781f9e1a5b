from sceneprobe.cli.main import main

main()
