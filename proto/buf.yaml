version: v2
lint:
  use: [STANDARD]
  # A message is the API's type, whichever calls take or return it.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME, SERVICE_SUFFIX]
  ignore_only:
    ENUM_VALUE_PREFIX: [powercontext/v1/options.proto]
breaking:
  use: [WIRE]
