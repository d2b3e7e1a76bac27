# shellcheck shell=bash
# Gives ROMIO the hints of `--set hint.NAME`, whichever program opens the files.
#   source hints.sh [--hint KEY=VALUE]...

_iorig_write_hints() {
    local hint earlier=${ROMIO_HINTS:-/etc/romio-hints}
    # Every node sees the scratch space, and the data's own folder has to stay empty.
    export ROMIO_HINTS=$IORIG_DATA.hints
    {
        for hint; do
            [ "$hint" = --hint ] || printf '%s %s\n' "${hint%%=*}" "${hint#*=}"
        done
        # Of two lines with one key, the first holds.
        [ ! -r "$earlier" ] || cat "$earlier"
    } >"$ROMIO_HINTS"
}

_iorig_write_hints "$@" || exit
