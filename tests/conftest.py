import os

# As the command does: idle BLAS threads spin on the cores that other tests need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
