# Laid over compose.yaml to limit each worker's link to IORIG_LINK_BANDWIDTH bytes per second.

x-login: &login
  environment: &limit
    IORIG_LINK_BANDWIDTH: ${IORIG_LINK_BANDWIDTH:?bytes per second}
  labels:
    iorig.link-bandwidth: ${IORIG_LINK_BANDWIDTH}
  networks:
    default:
      aliases: [login]

x-worker: &worker
  environment: *limit
  # For node/limit-link.sh. It reaches only the container's own network, and jobs do not have it.
  cap_add: [NET_ADMIN]

services:
  login: *login
  worker: *worker
  apptainer-login: *login
  apptainer-worker: *worker
