repo:
  namespace: iorig
  api: v2.2
