# ShellExamplesTest puts this before each page's scene. Whatever a scene starts ends with its namespaces.
set -eo pipefail
trap '[ $? = 0 ] || { echo "Failed at: $BASH_COMMAND"; tail -n 30 ./*.out; }' EXIT
ip link set lo up
mkdir -p bin tmp mnt var/{lib,tmp,backups} dev/shm
export PATH=$PWD/bin:$PATH MILLRACE_DIR=$PWD/tmp/trading XDG_CONFIG_HOME=$PWD/config
printf '#!/bin/sh\necho $$ >"%s"\nexec %s "$@"\n' "$PWD/latest.pid" "$MAIN" >bin/millrace
chmod +x bin/millrace

# Runs the page's example with this number.
example() { source "./$1.sh" >"$1.out" 2>&1; }

# Starts an example whose command goes on until it is interrupted.
start() {
  rm -f latest.pid
  example "$1" &
  started=$!
  eventually test -s latest.pid
  command=$(cat latest.pid)
}

interrupt() {
  kill "$command"
  wait "$started"
}

eventually() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    [ $SECONDS -lt $deadline ]
    sleep 0.2
  done
}

prints() { [ "$("${@:2}")" = "$1" ]; }
mentions() { grep -q "$1" <("${@:2}"); }

# Gives loopback addresses these names, in order.
name_hosts() {
  local host number=1
  echo 127.0.0.1 localhost "$(uname -n)" >hosts
  for host; do echo "127.0.0.$((++number)) $host" >>hosts; done
  mount --bind hosts /etc/hosts
}

# Makes ca.pem, and a certificate and key from it for a server with this name and for a client.
make_certificates() {
  local owner request=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1)
  "${request[@]}" -subj /CN=authority -keyout ca.key -out ca.pem
  for owner in server client; do
    "${request[@]}" -subj /CN=$owner -CA ca.pem -CAkey ca.key -keyout $owner.key -out $owner.pem \
      -addext "subjectAltName=DNS:$1" -addext basicConstraints=CA:FALSE
  done
}
