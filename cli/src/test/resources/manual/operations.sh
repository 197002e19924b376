millrace XADD orders '*' order 4711
example 1
example 2
prints 1 millrace --dir var/backups/orders-monday XLEN orders
example 3
prints 1 millrace --dir var/tmp/rescued XLEN orders
rm -r "$MILLRACE_DIR"
mkdir "$MILLRACE_DIR"
(cd "$MILLRACE_DIR" && "$JDK/bin/jar" xf "$CHECKOUT/verification/compatibility/src/test/resources/0.2.0-closed.zip")
example 4
diff <(millrace KEYS '*' | sort) <(millrace --dir var/lib/orders-new KEYS '*' | sort)
millrace verify
