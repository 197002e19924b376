/** The bytes of listpack nodes: records, their shapes and their checksums. */
@NullMarked
package dev.millrace.internal.offheap.record;

import org.jspecify.annotations.NullMarked;
