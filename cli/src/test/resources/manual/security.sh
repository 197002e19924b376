make_certificates localhost
FEED_PASSWORD=another-long-password
example 1
eventually grep -q Serving 1.out
example 2
prints 1 millrace XLEN orders:es
REDISCLI_AUTH=a-long-password redis-cli --tls --cacert ca.pem --user ops DEL orders:es | grep NOPERM
