# shellcheck shell=bash
# Read before a site's prologue. `module` and `spack` are functions of the user's shell, which only
# bash exports. Where they are missing, each is set up on its first use.

_iorig_source_first() {
    local file
    for file; do
        if [[ -r $file ]]; then
            # shellcheck disable=SC1090 # It is the site's. Its last command may well fail.
            source "$file" || true
            return
        fi
    done
}

_iorig_set_up_modules() {
    unset -f module ml
    # Lmod and Environment Modules both set MODULESHOME, but not in a shell that ssh starts.
    _iorig_source_first "${MODULESHOME:+$MODULESHOME/init/bash}" \
        /etc/profile.d/{modules,lmod,z00_lmod}.sh
}

if ! declare -F module >/dev/null; then
    module() { _iorig_set_up_modules && module "$@"; }
    ml() { _iorig_set_up_modules && ml "$@"; }
fi

if ! declare -F spack >/dev/null; then
    spack() {
        unset -f spack
        _iorig_source_first "${SPACK_ROOT:+$SPACK_ROOT/share/spack/setup-env.sh}"
        spack "$@"
    }
fi
