millrace <<'END'
XADD quotes 1772461800000-1 symbol ESZ6
XADD orders 1772461800000-2 order 4711
END
example 1
millrace XADD orders 1772461800000-3 order 4712
start 2
eventually mentions '^millrace_reader_alive.*orders.* 1' millrace metrics
interrupt
example 3
millrace XTRIM orders MAXLEN 0
example 4
grep -q '"order":"4711"' 4.out
millrace tail orders --dir mnt/history | grep order=4712
