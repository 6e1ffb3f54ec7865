"""One module for each kind of job, named after it, with a function `run(spec, work)`."""
