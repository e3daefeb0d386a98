# `buf generate` here writes the Go stubs into ./v1. For another language, name its plugins.
version: v2
inputs:
  - directory: ../../proto
plugins:
  - local: protoc-gen-go
    out: .
    opt: module=intentd
  - local: protoc-gen-go-grpc
    out: .
    opt: module=intentd
