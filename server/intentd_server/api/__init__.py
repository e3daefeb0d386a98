"""The API over gRPC and HTTP: check, call, convert."""
