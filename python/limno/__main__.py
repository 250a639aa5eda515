"""`python -m limno` is the command line."""

import os
import sys

from . import _program

if __name__ == "__main__":
    os.execve(_program.path(), ["limno", *sys.argv[1:]], _program.environment())
