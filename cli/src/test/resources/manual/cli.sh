example 1
complete -p millrace
example 2
example 3
example 4
example 5
grep -q '"order":"4711"' orders.jsonl
grep -q ,4711,ESZ6,601225 orders.csv
prints PAR1 head -c 4 orders.parquet
example 6
grep -q retain-age 6.out

# The entry that worker-1 holds has had its only delivery.
millrace config orders --group risk max-deliveries=1 backoff=off
millrace XNACK orders risk FAIL IDS 1 "$(head -n 1 2.out)"
# A background thread writes the letter, so the command must stay until it has.
{
  echo 'XREADGROUP GROUP risk worker-2 CLAIM 0 STREAMS orders >'
  eventually prints 1 millrace XLEN failed
} | millrace
example 7
grep -q order=4711 7.out
prints 0 millrace XLEN failed
example 8
