#!/bin/bash
# What the recipes put around a benchmark's command line.
#   wrapper.sh ior REPETITIONS COLD_READ FSYNC_BY [NODE_LAUNCHER...] :: [LAUNCHER...] :: IOR FLAG...
#   wrapper.sh mdtest REPETITIONS [LAUNCHER...] :: MDTEST FLAG...
#   wrapper.sh hinted COMMAND...
#   wrapper.sh evict [NODE_LAUNCHER...]
#   wrapper.sh stripe COUNT SIZE
# Not -u, under which an empty array is an error before bash 4.4.
set -eo pipefail

# Under stonewallSeconds, this file tells the later phases how much was written.
COUNT_FILE=stonewall-count

romio_is_chosen() {
    [[ ${OMPI_MCA_io:-} == romio* || $OMPI_MCA_io == ^ompio ]]
}

# Under Open MPI 5, ROMIO loses every hint that MPI_File_open is given, and then skips that key
# in its hints file too. So where ROMIO is chosen, the hints go by that file alone.
move_hints_to_romios_file() {
    romio_is_chosen || return 0
    local name earlier=${ROMIO_HINTS:-/etc/romio-hints}
    export ROMIO_HINTS=$PWD/romio-hints
    for name in "${!IOR_HINT__MPI__@}"; do
        # These are for PnetCDF and for our own library.
        [[ ${name#IOR_HINT__MPI__} =~ ^(nc|pnetcdf|iorig)_ ]] && continue
        [ -z "${!name}" ] || printf '%s %s\n' "${name#IOR_HINT__MPI__}" "${!name}"
        unset "$name"
    done >"$ROMIO_HINTS"
    # Of two lines with one key, the first holds.
    [ ! -r "$earlier" ] || cat "$earlier" >>"$ROMIO_HINTS"
}

# Reads a file of IOR's -U, whose hints outrank the variables.
export_hints() {
    local line hint='^IOR_HINT__(MPI|GPFS)__([[:alnum:]_]+)[=[:blank:]]+([^[:space:]]+)'
    while read -r line || [ -n "$line" ]; do
        [[ ! $line =~ $hint ]] || export "IOR_HINT__MPI__${BASH_REMATCH[2]}=${BASH_REMATCH[3]}"
    done <"$1"
}

# Drops the data from every node's cache, without root. Only clean pages can be dropped.
evict() {
    env "$@" find "$IORIG_DATA" -type f -exec \
        dd of={} count=0 conv=notrunc,fdatasync oflag=nocache status=none ';'
}

# Lustre reads a count of 0 as the whole file system's default, not as the folder's own.
stripe() {
    local count=$1 size=$2
    [ "$count $size" != "0 0" ] || return 0
    if [ "$count" = 0 ]; then
        if [[ $(lfs getstripe -d "$IORIG_DATA") == *lcm_entry_count* ]]; then
            echo "ERROR: the default layout here is progressive, and stripeSize alone would" \
                "replace it with one stripe. Set stripeCount too." >&2
            return 2
        fi
        count=$(lfs getstripe -d -c "$IORIG_DATA" | tr -d '[:space:]')
    fi
    lfs setstripe -c "$count" -S "$size" "$IORIG_DATA"
}

# Runs as each rank. As with IOR's -e, a rank syncs only the file that it wrote.
run_then_sync() {
    "$@"
    local data=${!#} own began
    printf -v own '%s.%08d' "$data" \
        "${OMPI_COMM_WORLD_RANK:-${PMIX_RANK:-${PMI_RANK:-${PALS_RANKID:-${SLURM_PROCID:-0}}}}}"
    [ -f "$own" ] || own=$data
    began=$(date +%s%N)
    if [ -f "$own" ]; then
        sync "$own"
    else
        find "${data%/*}" -type f -exec sync {} +
    fi
    echo "rank synced in $(($(date +%s%N) - began)) ns" >&2
}

write_then_sync() {
    { env "${launcher[@]}" bash "$0" rank "$@" 2>&1 >&3 | LC_ALL=C awk '
        /rank synced in [0-9]+ ns$/ { ranks++; if ($(NF - 1) > most) most = $(NF - 1); next }
        { print >"/dev/stderr" }
        END { if (ranks) printf "Synced afterwards   : %.6f s\n", most / 1e9 }'; } 3>&1
}

# Sets `flags`, less those that would silently do nothing.
keep_effective_flags() {
    flags=()
    while [ $# -gt 0 ]; do
        case $1 in
        # IOR counts a switch, and then often tests it for 1: with -e -e it does not sync.
        -[cCeEFgHkrRVwWY]) has_flag "$1" || flags+=("$1") ;;
        -U)
            if romio_is_chosen; then export_hints "$2"; else flags+=(-U "$2"); fi
            shift
            ;;
        *) flags+=("$1") ;;
        esac
        shift
    done
}

# Sets `flags`. IOR 4 has these of 3.3 as options of a module.
translate_for_ior_4() {
    local word previous='' api=posix
    for word; do
        [ "$previous" != -a ] || api=${word,,}
        previous=$word
    done
    flags=()
    while [ $# -gt 0 ]; do
        case $api:$1 in
        mpiio:-V) flags+=(--mpiio.useFileView) ;;
        mpiio:-p) flags+=(--mpiio.preallocate) ;;
        hdf5:-n) flags+=(--hdf5.noFill) ;;
        hdf5:-J) flags+=("--hdf5.setAlignment=$2") && shift ;;
        mpiio:-H | hdf5:-H | ncmpi:-H) flags+=("--$api.showHints") ;;
        mpiio:-U | hdf5:-U | ncmpi:-U) flags+=("--$api.hintsFileName=$2") && shift ;;
        *:-H) ;; # This API has no hints to show, or to read.
        *:-U) shift ;;
        *) flags+=("$1") ;;
        esac
        shift
    done
}

has_flag() {
    [[ " ${flags[*]} " == *" $1 "* ]]
}

# Gives a flag in `flags` another value.
change_flag() {
    local place
    for place in "${!flags[@]}"; do
        [ "${flags[place]}" != "$1" ] || flags[place + 1]=$2
    done
}

# Prints the value of a flag in `flags`, in bytes.
size_of_flag() {
    local place
    for place in "${!flags[@]}"; do
        [ "${flags[place]}" != "$1" ] || numfmt --from=iec "${flags[place + 1]^^}"
    done
}

# iorig says how much the storage has room for, and may want a pilot. Takes the flags for the
# amount and for the time limit.
keep_within_bounds() {
    [ -z "$IORIG_MOST_STEPS" ] || change_flag "$1" "$IORIG_MOST_STEPS"
    [ -n "$IORIG_PILOT_SECONDS" ] || return 0
    change_flag "$2" "$IORIG_PILOT_SECONDS"
    change_flag -i 1
    repetitions=1
}

# Random writes that end at a time limit leave holes, which IOR 3.3 would read, as it never repeats
# an order. So each file is first written whole, untimed, at the size that was reached.
read_at_random_what_was_written() {
    local flags=("${flags[@]}") block segments said
    block=$(size_of_flag -b)
    segments=$((($(<"$COUNT_FILE") * $(size_of_flag -t) + block - 1) / block))
    said=$(env "${launcher[@]}" "$engine" -a POSIX -w -k -F -e -t 1m -b 1m \
        -s $(((segments * block - 1) / 2 ** 20 + 1)) -o "${flags[${#flags[@]} - 1]}") ||
        { echo "$said" >&2 && return 1; }
    change_flag -s "$segments"
    run_read -G 1
}

run_read() {
    [ "$cold_read" = none ] || evict "${node_launcher[@]}"
    env "${launcher[@]}" "$engine" "${reading[@]}" -i 1 "$@" "${flags[@]}"
}

# Sets `writing` and `reading` to the flags of each phase, and `flags` to those of both.
split_phases() {
    local limit=()
    flags=() writing=() reading=()
    while [ $# -gt 0 ]; do
        case $1 in
        -w | -W) writing+=("$1") ;;
        -r | -R) reading+=("$1") ;;
        -e) [ "$fsync_by" = afterwards ] || flags+=("$1") ;;
        -i) repetitions=$2 && shift ;;
        # The read has no limit, and with wear-out it would overwrite the count.
        -D | -O)
            if $limited && [[ $1 == -D || $2 == stoneWallingWearOut=1 ]]; then
                limit+=("$1" "$2")
            else
                flags+=("$1" "$2")
            fi
            shift
            ;;
        *) flags+=("$1") ;;
        esac
        shift
    done
    [ -n "${writing[*]}${reading[*]}" ] || writing=(-w) reading=(-r)
    [ -n "${writing[*]}" ] || return 0
    # The sync and the read need the file, and -R its signature. A later -G of the user's holds.
    writing+=("${limit[@]}")
    # IOR 4 takes a status file only with -k.
    ! $limited || has_flag -k || flags=(-k "${flags[@]}")
    has_flag -k || writing+=(-k)
    [[ ${reading[*]} != *-R* ]] || flags=(-G "$((RANDOM + 1))" "${flags[@]}")
}

run_ior() {
    local repetitions=$1 cold_read=$2 fsync_by=$3 node_launcher=() launcher=() engine flags
    shift 3
    while [ "$1" != :: ]; do node_launcher+=("$1") && shift; done
    shift
    while [ "$1" != :: ]; do launcher+=("$1") && shift; done
    engine=$2
    keep_effective_flags "${@:3}"
    move_hints_to_romios_file
    [ "$IORIG_IOR_RELEASE" != 4 ] || translate_for_ior_4 "${flags[@]}"
    local limited=false
    if has_flag "stoneWallingStatusFile=$COUNT_FILE"; then
        limited=true
        keep_within_bounds -s -D
        # A pilot is to see the storage's rate, and not that of the cache.
        [ -z "$IORIG_PILOT_SECONDS" ] || has_flag -e || flags=(-e "${flags[@]}")
    fi
    has_flag -e || fsync_by=engine
    if [ "$cold_read $fsync_by $limited" = "none engine false" ]; then
        exec env "${launcher[@]}" "$engine" "${flags[@]}"
    fi

    local writing reading
    split_phases "${flags[@]}"
    for ((; repetitions > 0; repetitions--)); do
        if [ -n "${writing[*]}" ] && [ "$fsync_by" = afterwards ]; then
            write_then_sync "$engine" "${writing[@]}" -i 1 "${flags[@]}"
        elif [ -n "${writing[*]}" ]; then
            env "${launcher[@]}" "$engine" "${writing[@]}" -i 1 "${flags[@]}"
        fi
        [ -n "${reading[*]}" ] || continue
        if $limited && has_flag -z; then read_at_random_what_was_written; else run_read; fi
    done
}

# mdtest prints only a summary of its iterations, so each repetition is a start of its own.
run_mdtest() {
    local repetitions=$1 launcher=() mdtest flags creating=() later=() both=()
    shift
    while [ "$1" != :: ]; do launcher+=("$1") && shift; done
    mdtest=$2 flags=("${@:3}")
    if has_flag "$COUNT_FILE"; then
        keep_within_bounds -n -W
        set -- "${flags[@]}"
        while [ $# -gt 0 ]; do
            case $1 in
            -W) creating=(-C -W "$2") && shift ;;
            -[TEr]) later+=("$1") ;;
            -C) ;;
            *) both+=("$1") ;;
            esac
            shift
        done
    fi
    for ((; repetitions > 0; repetitions--)); do
        if [ -n "${creating[*]}" ]; then
            env "${launcher[@]}" "$mdtest" "${creating[@]}" "${both[@]}"
            env "${launcher[@]}" "$mdtest" "${later[@]}" "${both[@]}"
        else
            env "${launcher[@]}" "$mdtest" "${flags[@]}"
        fi
    done
}

case $1 in
ior) run_ior "${@:2}" ;;
mdtest) run_mdtest "${@:2}" ;;
hinted)
    move_hints_to_romios_file
    exec env "${@:2}"
    ;;
evict) evict "${@:2}" ;;
stripe) stripe "${@:2}" ;;
rank) run_then_sync "${@:2}" ;;
*) echo "ERROR: wrapper.sh has no action '$1'" >&2 && exit 2 ;;
esac
