#!/usr/bin/env bash
# The libvirt part of own-vm.sh, which runs it in new mount, network and process namespaces. So the daemon sees no
# other libvirt, and all that is started or mounted here ends with this script.
# $1 is libvirt's tree, and $2 holds guest.img.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=tests/full/own-vm/console.sh
. "$top/tests/full/own-vm/console.sh"
[ $$ = 1 ] || fail "run tests/full/own-vm.sh"

# A system of its own. It is not under the scratch folder, whose removal must not reach into a mount.
tree=$1 root=$2/root
mkdir "$root"
mount -t tmpfs -o mode=755 root "$root"
cd "$root"
mkdir -p usr host/{bin,lib} proc sys dev/{pts,shm} run tmp var/{lib/libvirt/images,log,cache} home/user opt
chmod 1777 tmp
cp -a "$tree"/{bin,sbin,lib,lib64,etc} .
mount --bind -o ro "$tree/usr" usr
mount --bind -o ro /usr/lib/x86_64-linux-gnu host/lib
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t devpts -o ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /run var/run
cp -a /dev/{null,zero,random,urandom} dev
printf '%s\n' root:x:0:0::/:/bin/dash user:x:1000:1000::/home/user:/bin/dash \
  libvirt-qemu:x:64055:64055::/var/lib/libvirt:/bin/false >etc/passwd
printf '%s\n' root:x:0: user:x:1000: libvirt-qemu:x:64055: >etc/group
cat >>etc/libvirt/qemu.conf <<'CONF'
security_driver = "none"
cgroup_controllers = []
namespaces = []
stdio_handler = "file"
remember_owner = 0
CONF
cp "$2/guest.img" var/lib/libvirt/images
cp "$top/build/bin/torusdrive-emu" host/bin
cat >opt/torusdrive-emu <<'WRAPPER'
#!/bin/dash
exec /host/lib/ld-linux-x86-64.so.2 --inhibit-cache --library-path /host/lib /host/bin/torusdrive-emu "$@"
WRAPPER
chmod -R a+rX host/bin && chmod 755 opt/torusdrive-emu
documented '<domain' >home/user/guest.xml
chown -R 1000:1000 home/user

# Runs a line of shell as the user $1.
as() {
  env -i PATH=/opt:/usr/sbin:/usr/bin USER=user /usr/sbin/chroot --userspec="$1:$1" "$root" \
    dash -c "cd /home/user; $2"
}
virsh() { as root "virsh -q -c qemu:///system $*"; }
step() { documented 'sudo install' | grep -F -- "$1"; }
is_off() { [ "$(virsh domstate guest)" = "shut off" ]; }

# Starts the emulator as the user $1 with the line $2.
start_emulator() {
  : >tmp/greeting
  as "$1" "$2 echo \$! >/tmp/emulator-$1" >tmp/greeting
  emulator=$(<"tmp/emulator-$1")
  await "the emulator did not start" grep -q listening tmp/greeting
}
stop_emulator() {
  kill "$emulator"
  await "the emulator did not end" test ! -e run/torusdrive/drive.sock
  rm home/user/drive.img
}

# The guest starts paused, so that none of its output is missed.
multiply_in_domain() {
  as root "$(step ' start ') --paused" >/dev/null
  exec 3<>"$root$(virsh ttyconsole guest)" 4>&3
  stty raw -echo <&3
  [ "$(stat -c %u "/proc/$(<run/libvirt/qemu/guest.pid)")" = 64055 ] || fail "QEMU does not run as libvirt-qemu"
  virsh resume guest >&2
  multiply_in_guest
  await "the guest did not power off" is_off
}

as root libvirtd 2>"$2/libvirtd.log" &
await "libvirtd did not start" test -S run/libvirt/libvirt-sock
as root "$(step 'sudo install' | cut -d' ' -f2-)"
as root "$(step ' define ') --validate" >/dev/null
echo "libvirt $(virsh --version), $(as root 'qemu-system-x86_64 --version' | head -n 1)"

start_emulator user "$(step torusdrive-emu | sed 's/--socket-mode 660//')"
! refusal=$(virsh start guest 2>&1) || fail "QEMU's user could use a private socket"
[[ $refusal == *"drive.sock"*"Permission denied"* ]] || fail "a private socket gave: $refusal"
echo "ok: libvirt's QEMU cannot use a private socket"
stop_emulator

start_emulator user "$(step torusdrive-emu)"
expect_product "libvirt, with a setgid folder" multiply_in_domain
stop_emulator

chmod g-s run/torusdrive
start_emulator root "$(step torusdrive-emu | sed 's/--socket-mode 660/--socket-group libvirt-qemu/')"
expect_product "libvirt, with --socket-group" multiply_in_domain
