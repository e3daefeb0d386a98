version: v2
inputs:
  - directory: ../../proto
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: src/generated
    opt:
      - outputServices=grpc-js
      - outputJsonMethods=false
      - useMapType=true # An intent may be called __proto__.
      - useExactTypes=false
      - annotateFilesWithVersion=false
      - importSuffix=.js
