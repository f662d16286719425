from biosec_review.cli.main import main

main()
