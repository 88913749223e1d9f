#!/usr/bin/env python
from partwise.cli import main

if __name__ == "__main__":
    main()
