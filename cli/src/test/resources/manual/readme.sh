example 1 &
eventually grep -q Serving 1.out
prints 1 redis-cli XLEN orders
