/** Producers' private logs: their files, filling them and draining them. */
@NullMarked
package dev.millrace.internal.append.lane;

import org.jspecify.annotations.NullMarked;
