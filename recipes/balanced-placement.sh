#!/bin/bash
# One launch of balanced-placement.xml: sets the targets up and surveys them, runs the command beside
# a competing job, and counts the files that the command left in $IORIG_DATA/job.
#   REPETITIONS STRIPES STRIPE_SIZE COMPETITORS COMPETITOR_SIZE DIRECTORIES
#   [SETTINGS...] -- [NODE_LAUNCHER...] -- COMMAND...
# Not -u, under which an empty array is an error before bash 4.4.
set -eo pipefail

repetitions=$1 stripes=$2 stripe_size=$3 competitors=$4 competitor_size=$5 directories=$6
shift 6
settings=() on_each_node=()
while [ "$1" != -- ]; do
    settings+=("$1")
    shift
done
shift
while [ "$1" != -- ]; do
    on_each_node+=("$1")
    shift
done
shift

FOLDERS_WITHOUT_LUSTRE=4
FILES_KEPT_BY_A_COMPETITOR=64
# The library uses directories as targets only in folders that hold this.
MARKER=.iorig-stand-in
job=$IORIG_DATA/job rival=$IORIG_DATA/competitor survey=$IORIG_DATA/survey
targets=() competing=()

make_stand_in() {
    mkdir "$job/$MARKER"
    "${on_each_node[@]}" mkdir -p "${targets[@]/%//$MARKER}"
    IORIG_PLACEMENT_DIRECTORIES=$(IFS=: && echo "${targets[*]}")
    export IORIG_PLACEMENT_DIRECTORIES
}

set_targets_up() {
    mkdir "$job" "$rival"
    unset IORIG_PLACEMENT_DIRECTORIES
    if [ -n "$directories" ]; then
        local directory given
        IFS=: read -ra given <<<"$directories"
        for directory in "${given[@]}"; do
            if [[ $directory != /* ]]; then
                echo "ERROR: directories must be absolute paths, and '$directory' is not" >&2
                exit 2
            fi
            targets+=("$directory/iorig-$HOSTNAME-$$-$RANDOM")
        done
        make_stand_in
    elif [ "$(stat -f -c %t "$job")" = bd00bd0 ]; then
        lfs setstripe -c "$stripes" -S "$stripe_size" "$job"
        lfs setstripe -c 1 "$rival"
        export IORIG_PLACEMENT_STRIPE_COUNT=$stripes IORIG_PLACEMENT_STRIPE_SIZE=$stripe_size
    else
        local index
        for ((index = 0; index < FOLDERS_WITHOUT_LUSTRE; index++)); do
            targets+=("$IORIG_DATA/target-$index")
        done
        # They are in the scratch space, which every node sees.
        on_each_node=()
        make_stand_in
    fi
}

# Between repetitions the engine would remove only the links, and their data would pile up.
repeat_on_stand_in() {
    local repetition contents=(-mindepth 1 -maxdepth 1 ! -name "$MARKER")
    for ((repetition = 1; repetition <= repetitions; repetition++)); do
        if ((repetition > 1)); then
            find "$job" "${contents[@]}" -exec rm -rf {} +
            "${on_each_node[@]}" find "${targets[@]}" "${contents[@]}" -exec rm -rf {} +
        fi
        "$@" -i 1
    done
}

# Each new file moves on the cursor that Lustre's round robin shares among all jobs.
compete() {
    local folder=$rival/$1 created=0 stopped=
    trap 'stopped=1' TERM
    mkdir "$folder"
    while [ -z "$stopped" ] && kill -0 $$; do
        if [ "$competitor_size" = 0 ]; then
            : >"$folder/$created"
        else
            dd if=/dev/zero of="$folder/$created" bs=1M count="${competitor_size^^}" \
                iflag=count_bytes conv=fsync status=none
        fi
        # In the background, since a job that opens its files during a pause meets no competition.
        if ((++created % FILES_KEPT_BY_A_COMPETITOR == 0)); then
            wait || true
            rm -f "$folder"/* &
        fi
    done
    # The signal to stop can make either wait fail.
    wait || true
    rm -rf "$folder"
    echo "competitor $1 created $created files" >&2
}

# Fails if one of them had ended already: the launch then had less competition than it claims.
stop_competitors() {
    local process status=0
    for process in "${competing[@]}"; do
        kill "$process" 2>/dev/null || true
    done
    for process in "${competing[@]}"; do
        wait "$process" || status=$?
    done
    competing=()
    [ "$status" = 0 ] || echo "ERROR: a competitor ended with status $status" >&2
    return "$status"
}

clean_up() {
    stop_competitors || true
    rm -f "$survey"
    if [ ${#targets[@]} != 0 ]; then
        rm -rf "$job"
        "${on_each_node[@]}" rm -rf "${targets[@]}"
    fi
}

trap clean_up EXIT
set_targets_up
# In every arm, since it also wakes this node's idle connections to the OSTs.
[ -n "$directories" ] || iorig-placement survey "${settings[@]}" "$job" >"$survey"
for ((number = 1; number <= competitors; number++)); do
    compete "$number" &
    competing+=($!)
done
if [ ${#targets[@]} = 0 ]; then
    "$@" -i "$repetitions"
else
    repeat_on_stand_in "$@"
fi
stop_competitors
iorig-placement count "${settings[@]}" "$job"
