/** Takes a store of format 1 or 2 to the current format. Nothing else knows those formats. */
@NullMarked
package dev.millrace.internal.upgrade;

import org.jspecify.annotations.NullMarked;
