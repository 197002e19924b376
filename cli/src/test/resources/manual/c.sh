cp -R "$CHECKOUT"/{clients,examples} .
example 1
eventually grep -q Serving 1.out
example 2
eventually prints '1000000 500000500000' ./count dev/shm/trading ticks n
