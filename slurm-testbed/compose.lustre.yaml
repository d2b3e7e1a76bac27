# Laid over compose.yaml when /scratch is Lustre: gives the nodes the `lfs` that matches the
# kernel's client. lustre/export-lfs.sh makes the folder.

x-tools: &tools
  environment:
    IORIG_OST_BANDWIDTH_FILE: /opt/lustre-tools/ost-bandwidth
  volumes:
    - ${IORIG_LUSTRE_TOOLS:-/opt/lustre-tools}:/opt/lustre-tools:ro

services:
  login: *tools
  worker: *tools
  apptainer-login: *tools
  apptainer-worker: *tools
