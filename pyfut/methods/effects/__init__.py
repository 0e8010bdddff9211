"""The sizes of given factors' effects, alone and together."""
