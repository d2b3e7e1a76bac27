# shellcheck shell=sh
# Debian's /etc/profile resets the image's PATH.
PATH=/opt/iorig/.venv/bin:/opt/lustre-tools/bin:$PATH
