example 1
example 2
prints "$(millrace export trades)" millrace export copy
prints 2 millrace XLEN replay
