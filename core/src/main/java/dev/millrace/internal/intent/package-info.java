/** The record of what transactions are about to do. */
@NullMarked
package dev.millrace.internal.intent;

import org.jspecify.annotations.NullMarked;
