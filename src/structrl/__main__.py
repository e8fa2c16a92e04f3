from structrl.cli import main

main()
