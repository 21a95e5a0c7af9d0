#!/bin/sh
# Installs Strikeoff as a service on Raspberry Pi OS (64-bit, Bookworm or later), or the host on any Debian.
# Running it again upgrades, and keeps the config and the data.
set -eu

usage() {
    echo "usage: sudo $0 edge|host [WHEEL or CHECKOUT]" >&2
    exit 2
}

[ $# -ge 1 ] && [ $# -le 2 ] || usage
side=$1
[ "$side" = edge ] || [ "$side" = host ] || usage
here=$(cd "$(dirname "$0")" && pwd)
package=${2:-$here/..}
root=${DESTDIR:-}
venv=$root/opt/strikeoff
user=strikeoff-$side

if [ ! -f "$package" ] && [ ! -f "$package/pyproject.toml" ]; then
    echo "$package is neither a wheel nor a checkout of Strikeoff; name one after $side" >&2
    exit 1
fi
if [ "$(id -u)" != 0 ]; then
    echo "This installs a system service: run it with sudo" >&2
    exit 1
fi

apt-get update
apt-get install -y --no-install-recommends python3-venv python3-dev gcc libc6-dev
if [ "$side" = edge ]; then
    apt-get install -y --no-install-recommends python3-picamera2 python3-lgpio
fi

# picamera2 comes from apt, built for the system's numpy: a newer one from pip would break its import.
python3 -m venv --system-site-packages "$venv"
python3 -c 'import numpy; print("numpy==" + numpy.__version__)' >"$venv/constraints.txt" 2>/dev/null || true
"$venv/bin/pip" install --constraint "$venv/constraints.txt" "$(realpath "$package")"
# pip keeps a wheel whose version is already installed.
[ -d "$package" ] || "$venv/bin/pip" install --force-reinstall --no-deps "$(realpath "$package")"
[ "$side" = host ] || "$venv/bin/python" -c 'import picamera2, cv2'

groupadd --system --force gpio
id "$user" >/dev/null 2>&1 ||
    useradd --system --user-group --home-dir "/var/lib/$user" --shell /usr/sbin/nologin "$user"
# The service gets these groups from its unit file. This is for `doctor` and `record`, run as its user.
[ "$side" = host ] || usermod --append --groups video,gpio,dialout "$user"

install -d "$root/etc/strikeoff" "$root/etc/systemd/system" "$root/etc/udev/rules.d" "$root/usr/local/bin"
install -d -m 700 -o "$user" -g "$user" "$root/var/lib/$user"
config=$root/etc/strikeoff/$side.toml
[ -e "$config" ] || install -m 640 -g "$user" "$here/$side.toml" "$config"
install -m 644 "$here/$user.service" "$root/etc/systemd/system/"
install -m 644 "$here/70-strikeoff.rules" "$root/etc/udev/rules.d/"
ln -sf /opt/strikeoff/bin/strikeoff "$root/usr/local/bin/strikeoff"

udevadm control --reload
udevadm trigger
systemctl daemon-reload
systemctl enable "$user"
systemctl restart --no-block "$user"
echo "Installed. Edit $config, then: sudo systemctl restart $user"
