"""`python -m limno` is the command line."""

import os
import sys

from . import _program

if __name__ == "__main__":
    os.execv(_program.path(), ["limno", *sys.argv[1:]])
