/** How a setting is declared: once, with its default, its check, its stored words and the text that people type. */
@NullMarked
package dev.millrace.internal.settings;

import org.jspecify.annotations.NullMarked;
