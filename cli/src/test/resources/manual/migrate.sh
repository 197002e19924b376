name_hosts old-host new-host secure-host
make_certificates secure-host
echo a-long-password >redis.password
redis-server --save '' --bind 127.0.0.2 --protected-mode no &
redis-server --save '' --bind 127.0.0.3 --protected-mode no --port 6380 &
redis-server --save '' --bind 127.0.0.4 --port 0 --tls-port 6381 --unixsocket secure.socket \
  --tls-cert-file server.pem --tls-key-file server.key --tls-ca-cert-file ca.pem &
eventually redis-cli -h old-host XADD orders '*' order 4711
eventually redis-cli -h new-host -p 6380 PING
eventually redis-cli -s secure.socket -n 2 XADD fills '*' order 4711
redis-cli -s secure.socket ACL SETUSER mover on '>a-long-password' '~*' +@read +@connection +info

start 1
eventually grep -q . 1.out
redis-cli -h old-host XADD orders '*' order 4712
interrupt
example 2
prints 2 redis-cli -h new-host -p 6380 XLEN orders
example 3
prints 1 millrace XLEN fills
