/** One open log, and the cursor that walks its entries. */
@NullMarked
package dev.millrace.internal.log;

import org.jspecify.annotations.NullMarked;
