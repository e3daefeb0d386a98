"""The gRPC layer: check, call, convert."""
