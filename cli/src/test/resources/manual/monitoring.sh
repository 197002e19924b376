millrace <<'END'
XADD orders * order 4711
XGROUP CREATE orders risk 0
XREADGROUP GROUP risk worker-1 STREAMS orders >
END
example 1
example 2
grep -q risk 2.out
example 3
grep -q '^millrace_group_pending_entries{.*} 1' millrace.prom
