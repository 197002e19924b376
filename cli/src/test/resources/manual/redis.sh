example 1
example 2
prints 2 grep -cx 4711 2.out
prints 1 tail -n 1 2.out
example 3
prints 1 redis-cli GET seen:4712
prints 3 redis-cli XLEN orders
