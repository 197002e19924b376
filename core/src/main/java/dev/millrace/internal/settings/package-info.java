/** Settings as people type them, for the command and the gateway. */
@NullMarked
package dev.millrace.internal.settings;

import org.jspecify.annotations.NullMarked;
