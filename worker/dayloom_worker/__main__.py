import sys

if __name__ == "__main__":
    from dayloom_worker.main import run_worker

    run_worker(supervised="--supervised" in sys.argv)
