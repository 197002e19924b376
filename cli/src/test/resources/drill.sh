# The operator's drill. DrillTest runs it as root, in namespaces of its own, after the functions that it has made of the manual's
# procedures. Each machine has its own network, disk, shared memory and /etc/millrace.
work=$PWD
members=a:9000,b:9000,c:9000

# Runs its input on a machine.
on() {
  ip netns exec "$1" env -i PATH="$work/bin:/usr/sbin:/usr/bin:/sbin:/bin" MILLRACE_DIR=/var/lib/millrace LC_CTYPE=C.UTF-8 \
    XDG_CACHE_HOME=/var/cache/root MACHINE="$work/$1" sh -ec '
      mount --bind "$MACHINE/disk" /var/lib/millrace
      mount --bind "$MACHINE/etc" /etc/millrace
      mount --bind "$MACHINE/shm" /dev/shm
      exec bash -e -o pipefail'
}

new_disk() {
  rm -rf "$1/disk"
  mkdir -m 755 "$1/disk"
  mkdir -m 700 "$1/disk/lost+found"
}

set_up() {
  cp -p secret "$1/etc/cluster-secret"
  sed "s/ID=0/ID=$2/; s/$members/$3/" environment >"$1/etc/environment"
}

lose() {
  kill -KILL "$(cat "$1/pid")"
  new_disk "$1"
}

# As an application's user, over Redis. It sends the entry again until there is a majority.
append() {
  on "$1" <<END
setpriv --reuid trader --regid trader --init-groups timeout 120 bash -c '
  until exec 3<>/dev/tcp/127.0.0.1/6379 && echo "XADD orders IDMP desk $2 * n $2" >&3 && read -r reply <&3 && [[ \$reply == [\$]* ]]; do
    echo "$1: \$reply"; sleep 0.5
  done'
END
}

# An application's user opens the store itself, and every file is the unit's and its group's.
holds() {
  on "$1" <<END
test "\$(setpriv --reuid trader --regid trader --init-groups env XDG_CACHE_HOME=/var/cache/trader /opt/millrace/millrace XLEN orders)" = $2
test -z "\$(find /var/lib/millrace \( -name lost+found -o -name cluster -o -name 'before-seed-*' \) -prune -o \
  \( ! -user millrace -o ! -group millrace -o ! -perm -g=rw \) -print | tee >(cat >&2))"
END
}

trap 'tail -n 20 ./?/journal' EXIT

mkdir jdk opt bin etc-changes
mount --bind "$JAVA_HOME" jdk
mv lib opt/lib
mkdir -p opt/millrace opt/jdk
cat >opt/millrace/millrace <<END
#!/bin/sh
exec /opt/jdk/bin/java $JAVA_FLAGS "\$@"
END
chmod -R a+rX opt
chmod a+x opt/millrace/millrace
ln -s /opt/millrace/millrace bin/millrace

# It does what the unit's files tell systemd to, as far as owners, modes, the credential and the command go.
cat >bin/systemctl <<'END'
#!/bin/bash -e
setting() { sed -z 's/\\\n//g' "$MACHINE"/../{millrace.service,cluster.conf} | sed -n "s/^$1=//p" | tail -n 1; }
if [ "$1" = stop ] || [ "$1" = disable ]; then
  kill "$(cat "$MACHINE/pid")"
  exec tail --pid "$(cat "$MACHINE/pid")" -s 0.05 -f /dev/null
fi
owner=$(setting User):$(setting Group) state=/var/lib/$(setting StateDirectory)
[ "$(stat -c %U:%G "$state")" = "$owner" ] || chown -R "$owner" "$state"
chmod "$(setting StateDirectoryMode)" "$state"
IFS=: read -r credential source < <(setting LoadCredential)
set -a
CREDENTIALS_DIRECTORY=/run/credentials/${MACHINE##*/}
install -D -m 400 -o "${owner%:*}" "$source" "$CREDENTIALS_DIRECTORY/$credential"
. "$(setting EnvironmentFile | tr -d -)"
eval "$(setting Environment)"
eval "set -- $(setting ExecStart | sed 's|^/usr/bin/java -jar /opt/millrace/millrace.jar|/opt/millrace/millrace|')"
: >"$MACHINE/journal"
setpriv --reuid "${owner%:*}" --regid "${owner#*:}" --init-groups "$@" </dev/null >>"$MACHINE/journal" 2>&1 &
echo $! >"$MACHINE/pid"
# An operator is not at the next machine before this.
until grep -q Serving "$MACHINE/journal"; do kill -0 $!; sleep 0.05; done
END
chmod +x bin/systemctl

mount -t tmpfs tmpfs etc-changes
mkdir etc-changes/upper etc-changes/work
mount -t overlay -o lowerdir=/etc,upperdir=etc-changes/upper,workdir=etc-changes/work overlay /etc
mount --bind opt /opt
mount --bind jdk /opt/jdk
for path in /run /var/lib /var/cache; do mount -t tmpfs -o mode=755 tmpfs $path; done
printf '%s\n' root:x:0:0::/root:/bin/sh millrace:x:61000:61000::/nonexistent:/bin/false trader:x:61001:61001::/nonexistent:/bin/false >/etc/passwd
printf '%s\n' root:x:0: millrace:x:61000:trader trader:x:61001: >/etc/group
echo 127.0.0.1 localhost "$(uname -n)" >/etc/hosts
mkdir -p /etc/millrace /var/lib/millrace
install -d -o millrace /var/cache/millrace
install -d -o trader /var/cache/trader

ip link add name switch type bridge
ip link set switch up
host=0
for machine in a b c d; do
  host=$((host + 1))
  ip netns add $machine
  ip link add name wire-$machine type veth peer name eth0 netns $machine
  ip link set wire-$machine master switch up
  ip -n $machine address add 10.77.0.$host/24 dev eth0
  ip -n $machine link set eth0 up
  ip -n $machine link set lo up
  echo 10.77.0.$host $machine >>/etc/hosts
  mkdir -p $machine/etc $machine/shm
  mount -t tmpfs -o size=1g tmpfs $machine/shm
  new_disk $machine
done

make_a_secret
set_up a 0 $members
set_up b 1 $members
set_up c 2 $members
under_systemd
append c 1

echo Another user of the machine finds nothing to read.
on a <<'END'
test -n "$(find /dev/shm -name cnc.dat)"
test -z "$(setpriv --reuid 65534 --regid 65534 --clear-groups find /dev/shm /var/lib/millrace /run/credentials -type f -readable 2>/dev/null | tee >(cat >&2))"
END

echo Replacing a disk.
lose c
append a 2
replacing_a_disk
append c 3
holds c 3

echo Moving a member.
set_up d 2 a:9000,b:9000,d:9000
moving_a_member
append d 4

echo Losing two members.
lose a
lose b
losing_two_members
append a 5

echo The unit\'s own user seeds a member that is in use, on its mount point.
on b <<'END'
systemctl stop millrace
setpriv --reuid millrace --regid millrace --init-groups env XDG_CACHE_HOME=/var/cache/millrace /opt/millrace/millrace \
  cluster seed --from 2 --id 1 --members a:9000,b:9000,d:9000 --secret-file /run/credentials/b/cluster-secret
systemctl start millrace
END
append b 6
holds b 6
echo 'millrace cluster verify --secret-file /etc/millrace/cluster-secret' | on d
