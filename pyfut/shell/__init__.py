"""The parts of the command line. Those that `--help` needs import no heavy library."""
