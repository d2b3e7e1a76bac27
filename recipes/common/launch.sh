#!/bin/bash
# One launch of a bare `jube run`, as iorig would make it. JUBE fills in the marked places.
#   launch.sh ior|mdtest|any [DIRECTORY]
# Our own variables begin with _, since the prologue and the commands share this shell.
set -e
_program=$1 _directory=${2:-.} _folder=$PWD

_find_engine() {
    IORIG_ENGINE=${IORIG_ENGINE:-$(command -v ior || command -v iorig-bench)}
    export IORIG_ENGINE
    unset IORIG_IOR_RELEASE
    # IOR 4 starts MPI even for its help, which may fail here. So its file is searched first.
    if grep -qs warningAsErrors "$(command -v "$IORIG_ENGINE")" ||
        "$IORIG_ENGINE" -h 2>&1 | grep -q warningAsErrors; then
        export IORIG_IOR_RELEASE=4
    fi
}

# An exported parameter outranks the prologue.
_exported=$(for _name in $(tr , ' ' <<<"@exported@"); do declare -p "$_name"; done)
# @prologue@
eval "$_exported"

[ "$_program" != ior ] || _find_engine
if [ "$_program" = mdtest ]; then
    IORIG_MDTEST=${IORIG_MDTEST:-$(command -v mdtest || command -v iorig-mdbench)}
    export IORIG_MDTEST
fi
_scratch="@scratch@"
IORIG_DATA=$(mktemp -d "${_scratch:-$PWD}/data.XXXXXX")
export IORIG_DATA
trap 'rm -rf "$IORIG_DATA"' EXIT
# shellcheck disable=SC2034 # The recipe's commands read it.
IORIG_WRAPPER=$_folder/wrapper.sh
cd "$_directory"

(
    set +e -o pipefail
    # @prepare@
)
_began=$(date +%s%N)
(
    set +e -o pipefail
    # @command@
)
_ns=$(($(date +%s%N) - _began))
printf '%d.%09d\n' $((_ns / 10 ** 9)) $((_ns % 10 ** 9)) >"$_folder/wall_s"

# After an unknown flag, IOR and mdtest may run on without it, or exit with 0. mdtest 4 only warns
# of a call that failed.
_faults='Error invalid argument|WARNING: [Uu]nable to (stat|create|remove) (file|dir)[a-z]* /'
if [ "$_program" != any ] && grep -sE "$_faults" "$_folder/stdout" >&2; then
    exit 1
fi
