# The specification of the published study: each transfer is handed to the function xfer_pdi.
logging:
  level: warn
metadata:
  ts: int64
  access: int
  file: int
  offset: int64
  return: int64
data:
  buffer:
    type: array
    subtype: char
    size: $ts
plugins:
  user_code:
    on_data:
      buffer:
        xfer_pdi:
          value: $buffer
