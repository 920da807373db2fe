from medallion_lab.cli import main

main()
