"""Each profiler turns a plain Job into a profiled one, which writes into the directory where it runs."""
from harness import preload_env

PROFILE = "run.prof.raw"


def libprof(job, **settings):
    return job.under(**preload_env(output=PROFILE, **settings))


def exact(job, **settings):
    return libprof(job, exact=True, **settings)


def gperftools(job):
    """Its CPU profiler alone, at our rate."""
    return job.under(LD_PRELOAD="libprofiler.so.0", CPUPROFILE="run.cpu", CPUPROFILE_FREQUENCY=250)


def heaptrack(job):
    return job.under("heaptrack", "-o", "heaptrack")


MODES = {"default": libprof, "exact": exact}
PEERS = {"gperftools": gperftools, "heaptrack": heaptrack}
