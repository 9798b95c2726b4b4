# What the stages in this folder share. Each needs x86-64 Debian, and the .venv that `.ci/run` makes.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "$0")/../.."
unset PYTHONDONTWRITEBYTECODE

checkout=$PWD
python=$checkout/.venv/bin/python
# What a stage downloads stays here for its next run. Delete the folder to start afresh.
work=${RTCUE_PLATFORMS_DIR:-$checkout/build/platforms}/$(basename "$0")
mkdir -p "$work"

install_packages() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    dpkg -s "$@" >/dev/null 2>&1 && return
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# install_wheels PLATFORM PYTHON_VERSION FOLDER [OPTION...]: rtcue's dependencies, for another system.
install_wheels() {
    "$python" -c 'import uv' 2>/dev/null || "$python" -m pip install -q uv
    "$python" -m uv pip install -q --only-binary :all: -r pyproject.toml \
        --python-platform "$1" --python-version "$2" --target "$3" "${@:4}"
}

# Runs a command with no network but loopback.
offline() {
    local unshare=(unshare --net)
    [ "$(id -u)" = 0 ] || unshare+=(--map-root-user)
    "${unshare[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
}
