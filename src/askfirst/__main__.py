from askfirst.cli import main

raise SystemExit(main())
