example 1
example 2
name_hosts a b c
example 3 &
for id in 1 2; do
  millrace node --dir var/lib/$id --id $id --members a:9000,b:9000,c:9000 --secret-file secret --trusted-network &
done
eventually prints OK redis-cli XGROUP CREATE orders risk 0 MKSTREAM
MILLRACE_DIR=var/lib/orders
example 4
redis-cli MR.CONFIG orders GROUP risk | grep -A 1 -x shares | grep -x 6
